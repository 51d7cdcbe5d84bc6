import { collectDefaultMetrics, type Registry } from '@prometheus-io/client';

/** By default the client samples the event loop 110 times a second, which costs more than all else in an idle service. */
const sampleMs = 5000;

/** These would only give back `sampleMs`. `nodejs_eventloop_lag_seconds` is measured at each scrape, and stays. */
const sampledLags = ['min', 'max', 'mean', 'stddev', 'p50', 'p90', 'p99'];

export function addProcessMetrics(register: Registry): void {
  collectDefaultMetrics({
    register,
    eventLoopMonitoringPrecision: sampleMs,
    eventLoopUtilizationTimeout: sampleMs,
  });
  for (const name of sampledLags) register.removeSingleMetric(`nodejs_eventloop_lag_${name}_seconds`);
}
