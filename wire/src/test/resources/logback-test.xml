<!-- No appender: tests that care about the log attach their own. -->
<configuration>
  <root level="INFO"/>
</configuration>
