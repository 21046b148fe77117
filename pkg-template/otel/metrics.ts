// The durations of calls, requests and waits, and a count of each host's changes.

import type { Attributes, Histogram, Meter } from '@opentelemetry/api';
import type { Observation } from 'forbear';
import { answerAttributes, requestAttributes } from './attributes.ts';
import { requestTracker } from './requests.ts';

/** The conventions' buckets for a request, in seconds, and some for waits, which can be much longer. */
const BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 30, 60, 300];

export function metricsObserver(meter: Meter): (event: Observation) => void {
  const histogram = (name: string, description: string): Histogram =>
    meter.createHistogram(name, { description, unit: 's', advice: { explicitBucketBoundaries: BUCKETS } });
  const requests = histogram('http.client.request.duration', 'Duration of HTTP client requests.');
  const calls = histogram('forbear.call.duration', 'Duration of calls, with all their attempts and waits.');
  const waits = histogram('forbear.wait.duration', 'Duration of waits.');
  const changes = meter.createCounter('forbear.host.changes', { description: 'Changes of hosts.', unit: '{change}' });
  const requestOf = requestTracker();
  return (event) => {
    const request = requestOf(event);
    const ofCall = (): Attributes => requestAttributes(event);
    if (request?.phase === 'end') {
      requests.record(request.durationMs / 1000, { ...requestAttributes(request), ...answerAttributes(request) });
    } else if (event.type === 'wait') {
      waits.record(event.ms / 1000, { ...ofCall(), 'forbear.wait.cause': event.cause });
    } else if (event.type === 'host') {
      changes.add(1, { ...ofCall(), 'forbear.change': event.change, 'forbear.why': event.why });
    } else if (event.type === 'call' && event.phase === 'end') {
      calls.record(event.outcome.elapsedMs / 1000, { ...ofCall(), 'forbear.reason': event.outcome.reason });
    }
  };
}
