/** Fetches runs from warehouses. Start at {@link planbot.warehouse.Warehouse}. */
@NullMarked
package planbot.warehouse;

import org.jspecify.annotations.NullMarked;
