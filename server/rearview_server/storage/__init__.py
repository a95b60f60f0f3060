"""RocksDB: the key layout, reads, and the one commit path."""
