# The lab runs no agent.
resources: []
