/** Shows a reply to the exchange on its way to the caller. */

import type { Exchange } from "./native.js";

type Reader = ReadableStreamDefaultReader<Uint8Array>;

/**
 * Gives the response for the caller, or nothing if the request is to be sent again. Once it has given
 * a response, `finish` is called when the body ends, fails or is cancelled.
 */
export async function follow(
  response: Response,
  exchange: Exchange,
  asksForStream: boolean,
  finish: () => void,
): Promise<Response | undefined> {
  let verdict = exchange.handleStatus(response.status);
  // `Response` cannot be constructed with a higher status.
  if (!response.body || response.status > 599) {
    finish();
    return response;
  }
  // Plain JSON is of no use until its end, and some hosts put an error in it after a 200.
  const isWhole =
    response.ok && !asksForStream && /^application\/json/i.test(response.headers.get("content-type") ?? "");
  const reader = response.body.getReader() as Reader;
  const held: Uint8Array[] = [];
  let hasEnded = false;
  while (!hasEnded && (verdict === "hold" || (isWhole && verdict === "deliver"))) {
    const { done, value } = await reader.read();
    hasEnded = done;
    verdict = done ? exchange.handleEnd() : exchange.handleChunk(value);
    if (!done) held.push(value);
  }
  if (verdict === "retry") {
    // Whatever becomes of the discarded reply, the next attempt goes ahead.
    await reader.cancel().catch(() => undefined);
    return undefined;
  }
  const delivered = new Response(
    hasEnded ? Buffer.concat(held) : relay(held, reader, exchange, finish),
    response,
  );
  if (hasEnded) finish();
  const { url, redirected, type } = response;
  return Object.defineProperties(delivered, {
    url: { value: url },
    redirected: { value: redirected },
    type: { value: type },
  });
}

/** Reads from upstream only as the caller reads, so that back-pressure and cancellation reach it. */
function relay(
  held: Uint8Array[],
  reader: Reader,
  exchange: Exchange,
  finish: () => void,
): ReadableStream<Uint8Array> {
  let isOpen = true;
  const close = (): void => {
    if (isOpen) finish();
    isOpen = false;
  };
  return new ReadableStream<Uint8Array>(
    {
      start(controller) {
        for (const chunk of held) controller.enqueue(chunk);
        // An abort or a broken connection ends the call even if nobody is reading.
        reader.closed.catch(close);
      },
      async pull(controller) {
        const { done, value } = await reader.read();
        if (!isOpen) return;
        if (done) {
          exchange.handleEnd();
          close();
          controller.close();
        } else {
          exchange.handleChunk(value);
          controller.enqueue(value);
        }
      },
      async cancel(reason) {
        close();
        await reader.cancel(reason);
      },
    },
    { highWaterMark: 0 },
  );
}
