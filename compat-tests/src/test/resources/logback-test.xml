<!-- For the clients inside the test JVM, which complain at length about every fault that a test causes. -->
<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level %logger{0} %msg%n</pattern>
    </encoder>
  </appender>
  <root level="${millrace.clients.log:-OFF}">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
