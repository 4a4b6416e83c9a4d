package dev.evenfork.bench;

import java.io.IOException;
import java.nio.file.Path;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.transform.TransformerException;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.StreamResult;
import org.w3c.dom.Element;
import org.w3c.dom.Node;
import org.xml.sax.InputSource;
import org.xml.sax.SAXException;

final class Xml {
  private Xml() {}

  static Element read(Path file) {
    return read(new InputSource(file.toUri().toASCIIString()));
  }

  static Element read(InputSource source) {
    try {
      return DocumentBuilderFactory.newInstance()
          .newDocumentBuilder()
          .parse(source)
          .getDocumentElement();
    } catch (IOException | SAXException | ParserConfigurationException e) {
      throw new IllegalStateException("cannot read " + source.getSystemId(), e);
    }
  }

  static void write(Element root, Path file) {
    try {
      TransformerFactory.newInstance()
          .newTransformer()
          .transform(new DOMSource(root.getOwnerDocument()), new StreamResult(file.toFile()));
    } catch (TransformerException e) {
      throw new IllegalStateException("cannot write " + file, e);
    }
  }

  /** The child of that name, which is added if there is none. */
  static Node child(Node parent, String name) {
    for (Node child = parent.getFirstChild(); child != null; child = child.getNextSibling()) {
      if (child.getNodeName().equals(name)) {
        return child;
      }
    }
    return parent.appendChild(parent.getOwnerDocument().createElement(name));
  }
}
