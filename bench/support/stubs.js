// Transports that answer at once, each time with a new response.

export const stubs = {
  /** @returns {Promise<Response>} */
  bodiless: async () => new Response(null),
  /** @returns {Promise<Response>} */
  withBody: async () => new Response('{"sku":"A-100"}'),
};
