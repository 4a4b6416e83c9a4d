<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.evenfork</groupId>
    <artifactId>evenfork</artifactId>
    <version>${revision}</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>evenfork-fork</artifactId>
  <name>Evenfork fork</name>
  <description>Runs in test JVMs: asks for work, runs it, and says what happened</description>

  <dependencies>
    <!-- The fork's JVM brings whichever of these its build uses. -->
    <dependency>
      <groupId>org.apache.maven.surefire</groupId>
      <artifactId>surefire-api</artifactId>
      <version>3.0.0</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-launcher</artifactId>
      <version>1.7.2</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>evenfork-fork</finalName>
  </build>
</project>
