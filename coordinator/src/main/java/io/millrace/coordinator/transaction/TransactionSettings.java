package io.millrace.coordinator.transaction;

/**
 * The broker's limits on transactions.
 *
 * @param idExpirationMs how long a transactional id is kept after its last transaction
 * @param maxIds how many transactional ids one broker coordinates
 */
public record TransactionSettings(int maxTimeoutMs, int idExpirationMs, int maxIds) {}
