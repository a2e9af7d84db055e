# A trial on one machine: two servers on a ring of three Cassandra nodes. See docs/deployment.md.
name: treecms

x-cassandra: &cassandra
  image: cassandra:5.0
  restart: unless-stopped
  environment:
    CASSANDRA_CLUSTER_NAME: treecms
    CASSANDRA_SEEDS: cassandra1
    CASSANDRA_ENDPOINT_SNITCH: GossipingPropertyFileSnitch
    CASSANDRA_DC: dc1
    MAX_HEAP_SIZE: 1G
  healthcheck:
    test: [CMD, cqlsh, -e, SELECT release_version FROM system.local]
    interval: 10s
    timeout: 10s
    start_period: 5m

x-server: &server
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    TREECMS_STORE: cassandra://cassandra1,cassandra2,cassandra3/treecms?replication=3
    TREECMS_ADMIN_TOKEN: ${TREECMS_ADMIN_TOKEN:?set it to a long random secret}
  depends_on:
    cassandra3: {condition: service_healthy}

services:
  # Nodes must join one at a time.
  cassandra1:
    <<: *cassandra
    volumes: ["cassandra1:/var/lib/cassandra"]
  cassandra2:
    <<: *cassandra
    volumes: ["cassandra2:/var/lib/cassandra"]
    depends_on:
      cassandra1: {condition: service_healthy}
  cassandra3:
    <<: *cassandra
    volumes: ["cassandra3:/var/lib/cassandra"]
    depends_on:
      cassandra2: {condition: service_healthy}

  server1:
    <<: *server
    ports: ["127.0.0.1:8080:8080"]
  server2:
    <<: *server
    ports: ["127.0.0.1:8081:8080"]

volumes:
  cassandra1:
  cassandra2:
  cassandra3:
