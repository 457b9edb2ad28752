package io.millrace.compat.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.StringReader;
import java.util.List;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.InputSource;

class ChartTest {
    private final Results results = new Results();

    @Test
    void barsGrowFromOneOnALogScaleWhicheverWayIsBetter() throws Exception {
        add(Figure.SMALL_RATE, 400, 100);
        add(Figure.SMALL_CPU, 1, 16);
        add(Figure.BULK_FETCH, 50, 200);
        String chart = new Chart(results).render();

        List<Element> bars = elements(chart, "rect").stream()
                .filter(rectangle -> number(rectangle, "height") == 10)
                .toList();
        int one = number(bars.get(0), "x");
        double fourfold = number(bars.get(0), "width");
        assertThat(bars).map(bar -> Math.round(number(bar, "width") / fourfold)).containsExactly(1L, 2L, 1L);
        assertThat(number(bars.get(1), "x")).isEqualTo(one);
        assertThat(number(bars.get(2), "x") + number(bars.get(2), "width")).isEqualTo(one);
        assertThat(texts(chart)).containsSubsequence(Figure.SMALL_RATE.label, "4.0×", "16.0×", "0.25×");
    }

    @Test
    void leavesOutWhatCannotBeCompared() throws Exception {
        results.add(Contender.MILLRACE, Figure.FSYNC_RATE, 100);
        add(Figure.SMALL_CPU, 0, 16);
        assertThat(texts(new Chart(results).render()))
                .contains("1×")
                .doesNotContain(Figure.FSYNC_RATE.label, Figure.SMALL_CPU.label);
    }

    @Test
    void textStaysText() throws Exception {
        var svg = new Svg(10, 10, "<&>");
        svg.text(0, 0, 10, "start", "p99 < 1 & </text>");
        assertThat(texts(svg.finish())).containsExactly("p99 < 1 & </text>");
    }

    private void add(Figure figure, double millrace, double kafka) {
        results.add(Contender.MILLRACE, figure, millrace);
        results.add(Contender.KAFKA, figure, kafka);
    }

    private static int number(Element element, String attribute) {
        return Integer.parseInt(element.getAttribute(attribute));
    }

    private static List<String> texts(String svg) throws Exception {
        return elements(svg, "text").stream().map(Element::getTextContent).toList();
    }

    private static List<Element> elements(String svg, String name) throws Exception {
        NodeList found = DocumentBuilderFactory.newDefaultInstance()
                .newDocumentBuilder()
                .parse(new InputSource(new StringReader(svg)))
                .getElementsByTagName(name);
        return IntStream.range(0, found.getLength())
                .mapToObj(i -> (Element) found.item(i))
                .toList();
    }
}
