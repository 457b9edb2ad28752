package io.millrace.compat.bench;

import java.io.StringWriter;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/** A drawing of rectangles and text, with no background. */
final class Svg {
    /** As far from white as from black, so that it reads on either. */
    static final String INK = "#777777";

    private final StringWriter document = new StringWriter();
    private final XMLStreamWriter xml = XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(document);

    Svg(int width, int height, String title) throws XMLStreamException {
        open(
                "svg",
                "xmlns",
                "http://www.w3.org/2000/svg",
                "width",
                width,
                "height",
                height,
                "viewBox",
                "0 0 " + width + " " + height,
                "font-family",
                "sans-serif",
                "fill",
                INK);
        open("title");
        end(title);
    }

    void rectangle(int x, int y, int width, int height, String colour) throws XMLStreamException {
        open("rect", "x", x, "y", y, "width", width, "height", height, "fill", colour);
        end("");
    }

    /** {@code anchor} is {@code start}, {@code middle} or {@code end}. */
    void text(int x, int baselineY, int size, String anchor, String text) throws XMLStreamException {
        open("text", "x", x, "y", baselineY, "font-size", size, "text-anchor", anchor);
        end(text);
    }

    String finish() throws XMLStreamException {
        end("");
        xml.flush();
        return document.toString();
    }

    private void open(String element, Object... namesAndValues) throws XMLStreamException {
        xml.writeStartElement(element);
        for (int i = 0; i < namesAndValues.length; i += 2) {
            xml.writeAttribute(namesAndValues[i].toString(), namesAndValues[i + 1].toString());
        }
    }

    private void end(String content) throws XMLStreamException {
        xml.writeCharacters(content);
        xml.writeEndElement();
        xml.writeCharacters("\n");
    }
}
