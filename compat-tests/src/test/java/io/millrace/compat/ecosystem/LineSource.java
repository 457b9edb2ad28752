package io.millrace.compat.ecosystem;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;

/** A connector that sends the lines of {@code file} to {@code topic}. Only Connect remembers how far it has come. */
public final class LineSource extends SourceConnector {
    private Map<String, String> settings;

    @Override
    public String version() {
        return "1";
    }

    @Override
    public ConfigDef config() {
        return new ConfigDef();
    }

    @Override
    public void start(Map<String, String> settings) {
        this.settings = settings;
    }

    @Override
    public Class<Reading> taskClass() {
        return Reading.class;
    }

    @Override
    public List<Map<String, String>> taskConfigs(int maxTasks) {
        return List.of(settings);
    }

    @Override
    public void stop() {}

    /** The connector's one task. */
    public static final class Reading extends SourceTask {
        private Map<String, String> source;
        private String topic;
        private int linesSent;

        @Override
        public String version() {
            return "1";
        }

        @Override
        public void start(Map<String, String> settings) {
            source = Map.of("file", settings.get("file"));
            topic = settings.get("topic");
            Map<String, Object> offset = context.offsetStorageReader().offset(source);
            linesSent = offset == null ? 0 : ((Number) offset.get("lines")).intValue();
        }

        @Override
        public List<SourceRecord> poll() throws InterruptedException {
            Thread.sleep(100);
            var records = new ArrayList<SourceRecord>();
            try (var lines = Files.lines(Path.of(source.get("file")))) {
                for (String line : lines.skip(linesSent).toList()) {
                    linesSent++;
                    records.add(
                            new SourceRecord(source, Map.of("lines", linesSent), topic, Schema.STRING_SCHEMA, line));
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return records;
        }

        @Override
        public void stop() {}
    }
}
