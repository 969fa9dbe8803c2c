"""Live state in Redis or Redis Cluster, which any number of machines share."""
