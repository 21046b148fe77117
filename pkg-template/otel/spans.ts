// A span for each call, with a child for each request.

import { context, type Span, SpanKind, SpanStatusCode, type Tracer, trace } from '@opentelemetry/api';
import type { Observation } from 'forbear';
import { answerAttributes, requestAttributes } from './attributes.ts';
import { requestTracker, type Target } from './requests.ts';

export function spanObserver(tracer: Tracer): (event: Observation) => void {
  const calls = new Map<number, { call: Span; request?: Span }>();
  const requestOf = requestTracker();
  return (event) => {
    const request = requestOf(event);
    if (event.type === 'call' && event.phase === 'start') {
      const attributes = { ...spanAttributes(event), ...(event.id !== null && { 'forbear.id': event.id }) };
      calls.set(event.call, { call: tracer.startSpan(`forbear ${nameOf(event)}`, { attributes }) });
      return;
    }
    const spans = calls.get(event.call);
    if (!spans) return;
    if (event.type === 'wait') {
      spans.call.addEvent('forbear.wait', { 'forbear.wait.cause': event.cause, 'forbear.wait.ms': event.ms });
    } else if (event.type === 'host') {
      const { change, value, why } = event;
      spans.call.addEvent('forbear.host', { 'forbear.change': change, 'forbear.value': value, 'forbear.why': why });
    } else if (event.type === 'call') {
      const { reason, attempts } = event.outcome;
      spans.call.setAttributes({ 'forbear.reason': reason, 'forbear.attempts': attempts });
      // OpenTelemetry's conventions take a cancellation by the caller for no error.
      if (reason !== 'ok' && reason !== 'aborted')
        spans.call.setAttribute('error.type', reason).setStatus({ code: SpanStatusCode.ERROR });
      spans.call.end();
      calls.delete(event.call);
    } else if (request?.phase === 'start') {
      const resends = request.resends > 0 && { 'http.request.resend_count': request.resends };
      const options = { kind: SpanKind.CLIENT, attributes: { ...spanAttributes(request), ...resends } };
      spans.request = tracer.startSpan(nameOf(request), options, trace.setSpan(context.active(), spans.call));
    } else if (request) {
      const attributes = answerAttributes(request);
      if ('error.type' in attributes) spans.request?.setStatus({ code: SpanStatusCode.ERROR });
      spans.request?.setAttributes(attributes).end();
    }
  };
}

function nameOf(event: Target): string {
  const method = requestAttributes(event)['http.request.method'];
  return method === '_OTHER' ? 'HTTP' : String(method);
}

function spanAttributes(event: Target): ReturnType<typeof requestAttributes> {
  return { ...requestAttributes(event), ...(event.url !== null && { 'url.full': event.url }) };
}
