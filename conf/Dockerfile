# Build it in an unpacked distribution, or in server/target/millrace after `mvn package -DskipTests`:
#   docker build -f conf/Dockerfile -t millrace .
#   docker run -p 127.0.0.1:9092:9092 -p 127.0.0.1:8080:8080 -v millrace:/var/lib/millrace millrace
# It takes the variables and mounts of apache/kafka.
FROM eclipse-temurin:25-jre

RUN useradd --uid 10001 --user-group --create-home millrace \
    && install -d -m 0700 -o millrace -g millrace /var/lib/millrace /var/lib/kafka /var/lib/kafka/data \
    && mkdir -p /etc/kafka/docker /etc/kafka/secrets /mnt/shared/config

COPY lib /opt/millrace/lib
COPY conf /opt/millrace/conf
COPY bin /opt/millrace/bin
COPY THIRD-PARTY-NOTICES.txt sbom.cdx.json /opt/millrace/
RUN chmod 0755 /opt/millrace/bin/millrace /opt/millrace/conf/container-run.sh \
    && ln -s /opt/millrace/conf/container-run.sh /etc/kafka/docker/run
ENV PATH=/opt/millrace/bin:$PATH
ENV MILLRACE_DEFAULTS=/opt/millrace/conf/container.properties

USER 10001
# Otherwise every new container would start without its ahead-of-time cache, and make one beside the broker.
RUN millrace prepare
VOLUME /var/lib/millrace
EXPOSE 9092 8080

# In bash, so that the image needs no HTTP client.
HEALTHCHECK --interval=5s --start-period=10m \
    CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/8080 && printf 'GET /health/ready HTTP/1.1\\r\\nHost: localhost\\r\\n\\r\\n' >&3 && head -n 1 <&3 | grep -q ' 200 '"]

ENTRYPOINT ["/etc/kafka/docker/run"]
CMD ["start", "--from-env"]
