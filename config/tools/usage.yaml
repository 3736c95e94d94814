description: Peak memory, CPU time, page faults and context switches of each rank, and energy where the node offers it
needs: [usage-wrapper]
wrap: '"$usage_wrapper_prefix/bin/perfstudy-usage" "$profile" "$rank" "$gpus_per_node"'
reader: usage
view: less $profile/usage.0.json
