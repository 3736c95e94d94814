description: Logs that were made without perfstudy
machines: {name: desk, node: {cpu: zen4}}
application:
  name: count
  metrics: {total: {pattern: 'part 2: (\d+)', unit: million, better: higher}}
logs: logs/count-{hundreds}.txt
