add_dependencies(${suite} fleet-module molt-fleet-keygen)
