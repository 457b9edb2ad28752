<!-- For Apache Kafka's broker and tools. Standard output is left to the tools' results. -->
<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level %logger{0} %msg%n</pattern>
    </encoder>
  </appender>
  <root level="${kafka.log.level}">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
