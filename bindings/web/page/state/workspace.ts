// All that a link or a draft holds. Links are kept by users, so a later field must be optional.

import * as v from "valibot";
import moduleText from "../welcome/welcome.spvasm?raw";
import rulesText from "../welcome/welcome.rules?raw";

const Pairs = v.array(v.strictTuple([v.string(), v.string()]));

const ModuleFile = v.object({
  name: v.string(),
  /** A file keeps its bytes until it is edited, so that the result is the one that the command would give. */
  contents: v.union([v.string(), v.instance(Uint8Array)]),
  /** The text was made from a binary. It keeps its version, where other assembly takes the target environment's. */
  isDisassembly: v.optional(v.boolean()),
});

export const Workspace = v.pipe(
  v.object({
    /** `used` has the name and the text of each further file that the rules may `use`. */
    rules: v.object({ name: v.string(), text: v.string(), used: Pairs }),
    /** The bundled rules that run afterwards. */
    bundled: v.array(v.string()),
    /** As for `--set`. */
    settings: Pairs,
    targetEnv: v.nullable(v.string()),
    strict: v.boolean(),
    /** Several are the stages of one pipeline. */
    modules: v.array(ModuleFile),
    shown: v.number(),
  }),
  v.check(({ modules, shown }) => shown in modules),
);

export type Workspace = v.InferOutput<typeof Workspace>;
export type ModuleFile = v.InferOutput<typeof ModuleFile>;
export type RuleFile = Workspace["rules"];

export const WELCOME: Workspace = {
  rules: { name: "welcome.rules", text: rulesText, used: [] },
  bundled: [],
  settings: [],
  targetEnv: null,
  strict: false,
  modules: [{ name: "welcome.spvasm", contents: moduleText }],
  shown: 0,
};
