const clones = new WeakMap<object, Response>();

/** A clone that lives as long as the original's body. When Node 20 collects a clone, it cancels that body. */
export function cloneOf(response: Response): Response {
  const clone = response.clone();
  // The getter of a metered response would start its time limit.
  const body = response instanceof Response ? Reflect.get(Response.prototype, 'body', response) : undefined;
  if (body) clones.set(body, clone);
  return clone;
}
