/** What the two kinds of group have in common: their settings, their surroundings, and what is asked of both. */
@NullMarked
package io.millrace.coordinator.group.model;

import org.jspecify.annotations.NullMarked;
