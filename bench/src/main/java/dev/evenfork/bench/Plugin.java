package dev.evenfork.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Objects;
import org.w3c.dom.Element;
import org.xml.sax.InputSource;

/** The lines that switch on the Evenfork in the local Maven repository. */
public final class Plugin {
  public static final String VERSION = version();

  public static final String MAVEN_BLOCK =
      "<plugin><groupId>dev.evenfork</groupId><artifactId>evenfork-maven-plugin</artifactId><version>"
          + VERSION
          + "</version><extensions>true</extensions></plugin>";

  public static final String INIT_SCRIPT =
      """
      initscript {
        repositories { mavenLocal() }
        dependencies { classpath 'dev.evenfork:evenfork-gradle-plugin:VERSION' }
      }
      apply plugin: dev.evenfork.gradle.EvenforkPlugin
      """
          .replace("VERSION", VERSION);

  private Plugin() {}

  static void addTo(Path pom) {
    Element project = Xml.read(pom);
    Element block = Xml.read(new InputSource(new StringReader(MAVEN_BLOCK)));
    Xml.child(Xml.child(project, "build"), "plugins")
        .appendChild(project.getOwnerDocument().importNode(block, true));
    Xml.write(project, pom);
  }

  private static String version() {
    try (InputStream text =
        Objects.requireNonNull(Plugin.class.getResourceAsStream("version.txt"))) {
      return new String(text.readAllBytes(), UTF_8).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
