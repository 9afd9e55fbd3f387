"""The only code that knows which library a frame is from. `table.Table` is their one protocol."""
