/** A `fetch` that runs the core's exchange loop: fit, send, look at the reply, and try again where that helps. */

import { InvalidInput } from "./errors.js";
import { addon, type Call, type Step } from "./native.js";
import { Audience } from "./observe.js";
import { optionsObject, settingsOf, type SummaryOptions } from "./options.js";
import { follow } from "./reply.js";
import { pollToEnd } from "./summarizer.js";

export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

export interface FetchOptions extends Omit<SummaryOptions, "format"> {
  /** What sends the requests. The default is the global `fetch` as it is now, so the wrapper can replace it. */
  fetch?: Fetch;
  /** Measure, but never cut, refuse or retry. */
  observe?: boolean;
}

const CREDENTIAL_HEADERS = ["authorization", "x-api-key", "api-key", "x-goog-api-key"];

/** Makes a `fetch` that fits every call to a model, and passes other requests on untouched. */
export function createFetch(options: FetchOptions = {}): Fetch {
  const { fetch: send = fetch, observe = false, ...fitOptions } = optionsObject(options);
  if (typeof send !== "function") throw new InvalidInput("option", "fetch", "expected a function");
  if (typeof observe !== "boolean") throw new InvalidInput("option", "observe", "expected true or false");
  const settings = settingsOf(fitOptions);
  const lessons = new addon.Lessons();

  return async (input, init) => {
    const given = typeof input === "object" && "url" in input ? input : undefined;
    const address = given?.url ?? (input as string | URL).toString();
    const url = URL.canParse(address) ? new URL(address) : undefined;
    const isPost = (init?.method ?? given?.method)?.toUpperCase() === "POST";
    if (!isPost || !url || !addon.Exchange.handles(url.pathname)) return send(input, init);

    const audience = new Audience(fitOptions.onReport);
    const signal = (init?.signal === undefined ? given?.signal : init.signal) ?? undefined;
    const headers = new Headers(init?.headers ?? given?.headers);
    const source = init?.body ?? given?.body ?? "";
    const body = typeof source === "string" ? Buffer.from(source) : await readBody(source, headers, signal);
    const exchange = new addon.Exchange(body, callOf(url, headers, observe), settings, lessons);
    const finish = (): void => {
      const report = exchange.report();
      if (report) audience.tell(report);
    };
    // Gemini labels a stream as plain JSON, and so do some local servers.
    const asksForStream =
      /stream/i.test(url.pathname) || body.includes('"stream":true') || body.includes('"stream": true');

    for (;;) {
      const step = await pollToEnd(exchange, body, fitOptions.summarizer, signal);
      if (step.reply) {
        if (step.report) audience.tell(step.report);
        return new Response(step.reply.body, step.reply);
      }
      // The span may be over before a stream is.
      if (step.report) audience.annotate(step.report);
      try {
        const sent = step.body ?? (typeof source === "string" ? source : body);
        const response = await send(input, { ...init, headers: headersFor(step, headers), body: sent });
        const delivered = await follow(response, exchange, asksForStream, finish);
        if (delivered) return delivered;
      } catch (error) {
        finish();
        throw error;
      }
    }
  };
}

/** Reads a body of any kind, and sets the content type that `fetch` would have given it. */
async function readBody(
  source: NonNullable<RequestInit["body"]>,
  headers: Headers,
  signal?: AbortSignal,
): Promise<Buffer> {
  const wrapped = new Response(source);
  const type = wrapped.headers.get("content-type");
  if (type && !headers.has("content-type")) headers.set("content-type", type);
  const abortable = wrapped.body?.pipeThrough(new TransformStream(), { signal });
  return Buffer.from(await new Response(abortable).arrayBuffer());
}

function callOf(url: URL, headers: Headers, observe: boolean): Call {
  // After its first comma, a SigV4 header differs on every request.
  const keys = CREDENTIAL_HEADERS.map((name) => headers.get(name)?.split(",")[0]);
  return {
    origin: url.origin,
    path: url.pathname,
    credential: JSON.stringify([...keys, url.searchParams.get("key")]),
    isSigned: headers.get("authorization")?.startsWith("AWS4-") ?? false,
    observe,
  };
}

function headersFor({ body, beta }: Step, original: Headers): Headers {
  const headers = new Headers(original);
  if (body !== undefined) headers.delete("content-length");
  if (beta && !headers.get("anthropic-beta")?.includes(beta)) headers.append("anthropic-beta", beta);
  return headers;
}
