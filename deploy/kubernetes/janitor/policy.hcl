# Consul gives a snapshot, and deletes a token, only with this right. Whoever has it can read every secret.
acl = "write"

# These remove dead instances and empty virtual nodes.
service_prefix "" { policy = "write" }
node_prefix "" { policy = "write" }

# This checks an agent's name before anything is deregistered there.
agent_prefix "" { policy = "read" }
