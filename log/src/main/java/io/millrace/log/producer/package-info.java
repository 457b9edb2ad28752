/** What a partition remembers of idempotent and transactional producers. */
@NullMarked
package io.millrace.log.producer;

import org.jspecify.annotations.NullMarked;
