# After https://github.com/lleon95/P2.12_Intel_Optimisation_Tools
# To study the results on a laptop: `perfstudy export heat-devcloud heat.tar.gz --raw` there, `perfstudy import` here.
description: What holds back the heat solver on one rank, and what do MPI and PNG output add on two?
application: heat-libpng
machines: [devcloud]
sweep:
  png: [false, true]
  ranks: [1, 2]
  size: 2000
  steps: 500
baseline: {ranks: 1}
tools: [aps, {tool: advisor, time_limit: 30m}, vtune]
