// Compiled and never run: the published types work with those of the SDKs.

import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { tool } from "ai";
import OpenAI from "openai";
import { capTool, createFetch, fit } from "snugfit";
import { z } from "zod";

const fetch = createFetch({ budget: 32_000 });
createOpenAI({ fetch });
new Anthropic({ fetch });

declare const request: OpenAI.ChatCompletionCreateParamsNonStreaming;
await new OpenAI({ fetch }).chat.completions.create(fit(request).request);

tool({
  inputSchema: z.object({ path: z.string() }),
  execute: capTool(async ({ path }: { path: string }) => path.split("/")),
});

// @ts-expect-error Only `fitAsync` takes a summariser.
fit(request, { summarizer: undefined });
