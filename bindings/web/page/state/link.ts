// A workspace as the fragment of a URL: `#1.`, and then MessagePack, deflated, in base64url.

import { decode, encode } from "@msgpack/msgpack";
import { fromUint8Array, toUint8Array } from "js-base64";
import { parse } from "valibot";
import { Workspace } from "./workspace.ts";

const PREFIX = "#1.";
/** Chromium opens no URL of more than 2 MiB. */
const LONGEST = 2_000_000;
/** A short link could otherwise inflate to gigabytes. */
const MOST_BYTES = 64 << 20;

async function through(bytes: Uint8Array, coder: CompressionStream | DecompressionStream): Promise<Uint8Array> {
  let total = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      if ((total += chunk.length) > MOST_BYTES) throw new RangeError("too large");
      output.enqueue(chunk);
    },
  });
  const stream = new Blob([bytes.slice()]).stream().pipeThrough(coder).pipeThrough(limit);
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

export async function toFragment(workspace: Workspace): Promise<string> {
  const packed = encode(workspace);
  const deflated = packed.length <= MOST_BYTES && (await through(packed, new CompressionStream("deflate")));
  const fragment = deflated && PREFIX + fromUint8Array(deflated, true);
  if (fragment && fragment.length <= LONGEST) return fragment;
  throw new Error("This module is too large for a link. Save the rules, and share them with the module's file.");
}

export async function fromFragment(fragment: string): Promise<Workspace> {
  try {
    if (!fragment.startsWith(PREFIX)) throw new Error("unknown format");
    const packed = await through(toUint8Array(fragment.slice(PREFIX.length)), new DecompressionStream("deflate"));
    return parse(Workspace, decode(packed));
  } catch (cause) {
    throw new Error("This link can't be read. It was cut short or changed, or is from a later release.", { cause });
  }
}
