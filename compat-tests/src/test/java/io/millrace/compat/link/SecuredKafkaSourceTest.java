package io.millrace.compat.link;

import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.Product;

/** The same links from Apache Kafka. */
@LongRun
class SecuredKafkaSourceTest extends SecuredSourceTest {
    @Override
    Product sourceProduct() {
        return Product.KAFKA;
    }
}
