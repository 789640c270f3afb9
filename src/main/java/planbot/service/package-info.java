/**
 * Finds and diagnoses queries, and decides who may see them. It knows no medium. Start at {@link
 * planbot.service.Diagnoses}.
 */
@NullMarked
package planbot.service;

import org.jspecify.annotations.NullMarked;
