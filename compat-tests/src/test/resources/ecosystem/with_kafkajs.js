// The stories of ClientLibrariesTest, told with KafkaJS.
const { CompressionTypes, Kafka, Partitioners } = require("kafkajs");

const [story, bootstrap, group, topic, ...rest] = process.argv.slice(2);
const kafka = new Kafka({
  brokers: bootstrap.split(","),
  // Standard output is for the records that were read.
  logCreator: () => (entry) => console.error(entry.label, JSON.stringify(entry.log)),
});

async function connectProducer(options) {
  const producer = kafka.producer({ idempotent: true, createPartitioner: Partitioners.DefaultPartitioner, ...options });
  await producer.connect();
  return producer;
}

async function take(groupId, name, count, autoCommit) {
  const consumer = kafka.consumer({ groupId, readUncommitted: false, maxWaitTimeInMs: 100 });
  await consumer.connect();
  await consumer.subscribe({ topic: name, fromBeginning: true });
  const values = [];
  await new Promise((resolve, reject) => {
    consumer.on(consumer.events.END_BATCH_PROCESS, () => values.length >= count && resolve());
    consumer.run({ autoCommit, eachMessage: async ({ message }) => values.push(`${message.value}`) }).catch(reject);
  });
  await consumer.disconnect();
  return values;
}

async function records(...codecs) {
  const producer = await connectProducer({});
  for (const codec of codecs) {
    const compression = { none: CompressionTypes.None, gzip: CompressionTypes.GZIP }[codec];
    const messages = Array.from({ length: 20 }, (_, n) => ({ value: `${codec} ${n} ${"x".repeat(500)}` }));
    await producer.send({ topic, compression, messages });
  }
  await producer.disconnect();
  console.log((await take(group, topic, 20 * codecs.length, true)).join("\n"));
}

async function transactions(output) {
  const producer = await connectProducer({ transactionalId: group, maxInFlightRequests: 1 });
  for (const [offset, value] of (await take(group, topic, 4, false)).entries()) {
    const transaction = await producer.transaction();
    await transaction.send({ topic: output, messages: [{ value }] });
    await transaction.sendOffsets({
      consumerGroupId: group,
      topics: [{ topic, partitions: [{ partition: 0, offset: `${offset + 1}` }] }],
    });
    await (offset % 2 === 0 ? transaction.commit() : transaction.abort());
  }
  await producer.disconnect();
  console.log((await take(`${group}-reader`, output, 2, false)).join("\n"));
}

({ records, transactions })[story](...rest);
