<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.evenfork</groupId>
    <artifactId>evenfork</artifactId>
    <version>${revision}</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>evenfork-host</artifactId>
  <description>Runs in the build tool's JVM: loads the core and carries out its orders</description>

  <properties>
    <evenfork.build.id>${project.version}-${maven.build.timestamp}</evenfork.build.id>
    <embedded>${project.build.outputDirectory}/dev/evenfork/host</embedded>
    <native.platform>${os.name}-${os.arch}</native.platform>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.evenfork</groupId>
      <artifactId>evenfork-fork</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- Only so that it is built first. -->
    <dependency>
      <groupId>dev.evenfork</groupId>
      <artifactId>evenfork-agent</artifactId>
      <version>${project.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
        <filtering>true</filtering>
      </resource>
      <resource>
        <directory>../../target/release</directory>
        <targetPath>${embedded}/native/${native.platform}</targetPath>
        <includes>
          <include>libevenfork.so</include>
          <include>libevenfork.dylib</include>
          <include>evenfork.dll</include>
        </includes>
      </resource>
      <!-- As a resource, because Gradle rewrites the jars that a plugin depends on. -->
      <resource>
        <directory>../fork/target</directory>
        <targetPath>${embedded}</targetPath>
        <includes>
          <include>evenfork-fork.jar</include>
        </includes>
      </resource>
      <resource>
        <directory>../agent/target</directory>
        <targetPath>${embedded}</targetPath>
        <includes>
          <include>evenfork-agent.jar</include>
        </includes>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.5.1</version>
        <executions>
          <execution>
            <id>cargo</id>
            <phase>generate-resources</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>cargo</executable>
              <workingDirectory>${project.basedir}/../..</workingDirectory>
              <commandlineArgs>build --release --locked --quiet --target-dir target</commandlineArgs>
              <environmentVariables>
                <EVENFORK_BUILD_ID>${evenfork.build.id}</EVENFORK_BUILD_ID>
              </environmentVariables>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>mac</id>
      <activation>
        <os>
          <family>mac</family>
        </os>
      </activation>
      <properties>
        <native.platform>Mac-${os.arch}</native.platform>
      </properties>
    </profile>
    <profile>
      <id>windows</id>
      <activation>
        <os>
          <family>windows</family>
        </os>
      </activation>
      <properties>
        <native.platform>Windows-${os.arch}</native.platform>
      </properties>
    </profile>
  </profiles>
</project>
