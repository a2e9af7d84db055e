// Runs every scenario in a browser profile and a forest of its own. A console error fails it.
import assert from "node:assert/strict";
import { withBrowser } from "../../nodetest/browser.js";
import * as forms from "./forms.js";
import * as keeping from "./keeping.js";
import { Site } from "./site.js";
import * as tree from "./tree.js";
import * as workflow from "./workflow.js";

const wanted = new RegExp(process.env.TREECMS_TEST_SCENARIO ?? "");

await withBrowser(async (browser) => {
  for (const [name, scenario] of Object.entries({ ...forms, ...keeping, ...tree, ...workflow }).filter(([key]) => wanted.test(key))) {
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, timezoneId: "Asia/Tokyo", locale: "en-GB" });
    const site = new Site(context);
    try {
      await scenario(site);
      assert.deepEqual(site.errors(), []);
      console.log("ok", name);
    } catch (error) {
      process.exitCode = 1;
      const alerts = await Promise.all(context.pages().map((page) => page.locator("[role=alert], .toast").allTextContents()));
      console.log("FAILED", name, error, site.errors(), alerts);
    }
    await context.close();
  }
});
