package io.millrace.log.partition;

import io.millrace.log.producer.Producer;

/**
 * What DescribeProducers reports. Whatever a producer does not have is -1.
 *
 * @param transactionFirstOffset where its open transaction begins
 */
public record ProducerStatus(
        long id, short epoch, int lastSequence, long lastTimestamp, int coordinatorEpoch, long transactionFirstOffset) {

    static ProducerStatus of(Producer producer) {
        return new ProducerStatus(
                producer.id(),
                producer.epoch(),
                producer.lastSequence(),
                producer.lastTimestamp(),
                producer.coordinatorEpoch(),
                producer.transactionOffset());
    }
}
