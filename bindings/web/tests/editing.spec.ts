import { mkdirSync, writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { complaint, project, test } from "./support.ts";

test("it opens on an example, with each change's rule and the sizes", async ({ playground: { diff, result } }) => {
  await expect(diff.locator(".line-added")).toHaveText([
    "OpDecorate %data Binding 4shift_bindings",
    "%u32_3 = OpConstant %u32 3divide_by_shifting",
    "%quotient = OpShiftRightLogical %u32 %value %u32_3divide_by_shifting",
  ]);
  await expect(result.locator(".size")).toHaveText(["25 → 25 instructions", "380 → 380 bytes"]);
});

test("the result follows the rules, the options and the module", async ({ page, playground }) => {
  await page.getByLabel("offset").fill("9");
  await expect(playground.diff).toContainText("Binding 9");
  await playground.write(playground.rules, "rule add: OpUDiv(%a, %b) => OpIAdd(%a, %b)");
  await expect(playground.diff.locator(".line-added")).toHaveText(["%quotient = OpIAdd %u32 %value %eightadd"]);
  await expect(page.getByLabel("offset")).toBeHidden();
  await playground.write(
    playground.module,
    project("bindings/web/page/welcome/welcome.spvasm").toString().replaceAll("%eight", "%five"),
  );
  await expect(playground.diff).toContainText("OpIAdd %u32 %value %five");
  await page.getByLabel("Unchanged lines").check();
  await expect(playground.diff).toContainText("OpCapability Shader");
});

test("an error is underlined in place, and reads as the command's", async ({ playground }, { outputDir }) => {
  const text = "// 😀 größer\nrule a: OpUDvi(%a, %b) => %a\n";
  await playground.write(playground.rules, text);
  await expect(playground.rules.locator(".cm-lintRange-error")).toHaveText("OpUDvi");
  await expect(playground.button("Download .spv")).toBeDisabled();

  mkdirSync(outputDir, { recursive: true });
  writeFileSync(`${outputDir}/welcome.rules`, text);
  const [message, excerpt] = await playground.report.locator("p, pre").allTextContents();
  const printed = complaint(["test", "welcome.rules"], outputDir);
  expect(printed.replaceAll("`", "")).toContain(`× ${message ?? ""}\n`);
  expect(excerpt).toContain("did you mean `OpUDiv`?");
  expect(printed).toContain(excerpt);

  await playground.button("Show").click();
  await playground.page.keyboard.insertText("OpUDiv");
  await expect(playground.button("Download .spv")).toBeEnabled();
  await expect(playground.rules.locator(".cm-lintRange-error")).toHaveCount(0);
});

test("errors in the module and in an option name their cause", async ({ page, playground }) => {
  await page.getByLabel("offset").fill("four");
  await expect(playground.report).toHaveText("the option offset takes an integer, not four");
  await page.getByLabel("offset").fill("");
  await playground.write(playground.module, "OpCapability Shader\nOpMemoryModel Logical GLSL451");
  await expect(playground.module.locator(".cm-lintRange-error")).toHaveText("GLSL451");
  await expect(playground.report).toContainText("can't read welcome.spvasm");
});

test("it shows findings, records, and why a rule did not fire", async ({ page, playground }) => {
  const rules = `record load(number: int, wide: int)
    rule count: OpLoad => { load(counter("loads"), 18446744073709551615); }
    rule halve: OpUDiv(%x, $c) if $c == 2 => OpShiftRightLogical(%x, 1)
    check slow: OpUDiv => warning "division is slow"`;
  await playground.write(playground.rules, rules);
  await expect(playground.report).toContainText("slow division is slow");
  await playground.button("Show").click();
  await expect(playground.module.locator(".cm-lintRange-warning")).toHaveText("OpUDiv");
  await page.getByRole("tab", { name: "Records 1" }).click();
  await expect(playground.report.getByRole("cell")).toHaveText(["0", "18446744073709551615"]);
  await page.getByRole("tab", { name: "Did not fire 1" }).click();
  await expect(playground.report).toContainText("halve did not fire at %14 = OpUDiv %u32 %13 %u32_8");
  await expect
    .poll(async () => (await playground.rules.locator(".cm-lintRange-hint").allTextContents()).join(""))
    .toBe("$c == 2");
});

test("a rule that breaks the module is named, and refused if strict", async ({ page, playground }) => {
  await playground.write(playground.rules, "rule unbind: OpDecorate(_, Binding, _) => remove");
  await expect(playground.report).toContainText("unbind made the module invalid");
  await expect(playground.button("Download .spv")).toBeEnabled();
  await page.getByLabel("Strict").check();
  await expect(playground.result.getByText("refused", { exact: true })).toBeVisible();
  await expect(playground.button("Download .spv")).toBeDisabled();
});

test("the engine colours, completes, explains and formats", async ({
  page,
  playground: { rules, module },
  playground,
}) => {
  await expect(rules.locator(".token-builtin")).toHaveText(["is_power_of_two", "log2"]);
  await expect(module.locator(".token-opcode").first()).toHaveText("OpCapability");
  await playground.write(rules, 'use "builtin:prelude"\nrule   a:OpLoad(%p) => ');
  await page.keyboard.type("pointe");
  await page.getByRole("option", { name: "pointee" }).click();
  await rules.getByText("OpLoad").hover();
  await expect(page.locator(".meaning")).toHaveText("OpLoad<TYPE>(IdRef, MemoryAccess?)");
  await playground.button("Format").click();
  await expect(rules).toContainText("rule a: OpLoad(%p) => pointee");
});

test("names from a module stay text", async ({ page, playground }) => {
  const markup = "<img src=x onerror=alert(1)>";
  const rules = `record name(text: string)
    rule list: OpName(%x, $name) => { name($name); OpName(%x, "<b>{$name}") }
    check named: OpName(_, $name) => warning "{$name}"`;
  const module = project("bindings/web/page/welcome/welcome.spvasm")
    .toString()
    .replace("OpDecorate", `OpName %data "${markup}"\nOpDecorate`);
  await playground.write(playground.rules, rules);
  await playground.open(`${markup}.spvasm`, Buffer.from(module));
  for (const place of [playground.module, playground.diff, playground.report])
    await expect(place).toContainText(markup);
  await page.getByRole("tab", { name: "Records" }).click();
  await expect(playground.report).toContainText(markup);
  await expect(page.locator("main img[src], main b")).toHaveCount(0);
});

test("the keyboard reaches everything, and no editor traps it", async ({ page, playground }) => {
  const names: string[] = [];
  while (names.at(-1) !== "Changes" && names.length < 40) {
    await page.keyboard.press("Tab");
    names.push(await page.locator(":focus").evaluate((it) => it.ariaLabel ?? (it.id || it.textContent.trim())));
  }
  const wanted = [
    "Examples",
    "Copy link",
    "Rules",
    "option-offset",
    "Messages",
    "Open file…",
    "Module",
    "Download .spv",
    "Changes",
  ];
  expect(names).toEqual(expect.arrayContaining(wanted));

  await page.getByRole("tab", { name: "Messages" }).press("ArrowLeft");
  await expect(page.getByRole("tab", { name: "Did not fire", selected: true })).toBeFocused();
  await playground.button("Examples").press("Enter");
  await page.getByRole("button", { name: "strip_debug" }).press("Enter");
  await expect(playground.file("strip_debug.rules")).toBeVisible();
  await expect(playground.button("Examples")).toBeFocused();
});

test("it fits a narrow window, and has both themes", async ({ page, playground }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  await playground.pick("remap_bindings");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  await expect(playground.result).toHaveCSS("background-color", "rgb(255, 255, 255)");
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(playground.result).toHaveCSS("background-color", "rgb(23, 26, 35)");
  await playground.button("Switch between light and dark").click();
  await page.reload();
  await expect(playground.result).toHaveCSS("background-color", "rgb(255, 255, 255)");
});
