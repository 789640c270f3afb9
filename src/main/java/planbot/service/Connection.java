package planbot.service;

import planbot.warehouse.Warehouse;

/** A warehouse under its configured name. */
public record Connection(String name, Warehouse warehouse, Allow allow) {}
