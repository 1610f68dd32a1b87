// Plays in real headless Chromium, beside native bots, on loopback. `.ci/browser` runs it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const { BOATGAME = "", CHROMIUM = "", WEB_DIR = "", SCREENSHOTS = "" } = process.env;
const DESKTOP = { viewport: { width: 960, height: 540 } };
const PHONE = { viewport: { width: 390, height: 760 }, hasTouch: true, isMobile: true };
const SLOW_FRAME_MS = 200;
/** It only ends a test that has failed. */
const PATIENCE_MS = 120_000;

const scratch = mkdtempSync(join(tmpdir(), "boatgame-"));
/** @type {import("node:child_process").ChildProcess[]} */
const children = [];
/** @type {import("playwright-core").Browser} */
let browser;

before(async () => {
    mkdirSync(SCREENSHOTS, { recursive: true });
    const args = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--no-proxy-server"];
    browser = await chromium.launch({ executablePath: CHROMIUM, args });
});

after(async () => {
    await browser.close();
    children.forEach((child) => child.kill("SIGKILL"));
    rmSync(scratch, { recursive: true, force: true });
});

/**
 * @template T
 * @param {string} what
 * @param {() => Promise<T> | T} check
 * @returns {Promise<NonNullable<T>>}
 */
async function eventually(what, check) {
    for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await sleep(100)) {
        const found = await check();
        if (found) return found;
    }
    assert.fail(`never: ${what}`);
}

/** @param {string[]} args */
function run(args) {
    const child = spawn(BOATGAME, [...args, "--seconds", "900", "--data-dir", scratch]);
    const started = { child, output: "" };
    [child.stdout, child.stderr].forEach((pipe) => pipe.on("data", (text) => (started.output += text)));
    children.push(child);
    return started;
}

/** @param {string[]} options */
async function serve(...options) {
    const server = run(["server", "--listen", "127.0.0.1:0", "--seed", "1", "--web-dir", WEB_DIR, ...options]);
    const [, invite, link] = await eventually("a link", () => server.output.match(/boatgame join (\S+)\nIn a browser: (\S+)/));
    return { server, invite, link };
}

/**
 * @param {string} link
 * @param {import("playwright-core").BrowserContextOptions} device
 * @param {import("node:test").TestContext} context
 * @param {string} script Runs before the page's own.
 */
async function open(link, device, context, script = "") {
    const page = await (await browser.newContext(device)).newPage();
    /** @type {Error[]} */
    const errors = [];
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => errors.push(error));
    context.after(async () => {
        await page.context().close();
        assert.deepEqual(errors, []);
    });
    await page.addInitScript(script);
    await page.goto(link);
    await eventually("the first checksum", async () => (await facts(page)).checksums > 0);
    return page;
}

/** @param {Page} page */
async function facts(page) {
    const data = await page.evaluate(() => ({ ...document.getElementById("game")?.dataset }));
    const number = (/** @type {RegExp} */ pattern) => Number(data.log?.match(pattern)?.[1] ?? -1);
    const { transport, player, boats, onFoot, failure, roundTrip, messageBits } = data;
    const log = { metres: number(/Sailed (\d+)/), checksums: number(/(\d+) checksums/), desyncs: number(/(\d+) desyncs/) };
    const link = { roundTrip: Number(roundTrip), messageBits: Number(messageBits) };
    return { transport, player, failure, boats: Number(boats), isOnFoot: onFoot === "true", ...link, ...log };
}

/**
 * @param {Page} page
 * @param {string} name
 */
async function shoot(page, name) {
    await page.screenshot({ path: join(SCREENSHOTS, `web-${name}.png`) });
}

/**
 * @param {Page} page
 * @param {number} metres
 */
async function sails(page, metres) {
    await eventually(`${metres} m sailed`, async () => (await facts(page)).metres >= metres);
}

/**
 * The boat is driven at the shore, and `press` asks to step off.
 * @param {Page} page
 * @param {() => Promise<void>} press
 */
async function goAshore(page, press) {
    await eventually("the shore", async () => {
        await press();
        await sleep(2500);
        return (await facts(page)).isOnFoot;
    });
}

for (const [transport, script] of [["WebTransport", ""], ["PlainWebSocket", "delete globalThis.WebTransport"]]) {
    test(`a link joins by ${transport}, sails by keys beside bots, stays exact, and lasts a reload`, async (context) => {
        const { server, invite, link } = await serve();
        const page = await open(link, DESKTOP, context, script);
        await page.keyboard.down("w");
        await sails(page, 20);
        const bots = run(["bots", invite, "--count", "4", "--json"]);
        await eventually("the bots", async () => (await facts(page)).boats === 5);
        await shoot(page, `${transport}-at-sea`);
        await goAshore(page, () => page.keyboard.press("e"));
        await page.keyboard.up("w");
        await eventually("ten checksums", async () => (await facts(page)).checksums >= 10);
        await shoot(page, `${transport}-on-foot`);
        const before = await facts(page);
        assert.deepEqual([before.transport, before.desyncs], [transport, 0]);

        await page.reload();
        await eventually("the same player", async () => (await facts(page)).isOnFoot);
        assert.equal((await facts(page)).player, before.player);
        bots.child.kill();
        await once(bots.child, "close");
        assert.match(bots.output, /"connected":4,"desyncs":0/);
        server.child.kill();
        assert.equal(await eventually("the reason", async () => (await facts(page)).failure), "the server shut down");
        await shoot(page, `${transport}-ended`);
    });
}

test("at 5 frames a second, steering and chat do not lengthen the round trip", async (context) => {
    const { server, link } = await serve();
    // Each frame keeps the page's thread busy, as a slow graphics card does.
    const slowly = `{
        const request = requestAnimationFrame;
        globalThis.requestAnimationFrame = (draw) => request((time) => {
            const end = performance.now() + ${SLOW_FRAME_MS};
            draw(time);
            while (performance.now() < end);
        });
    }`;
    const page = await open(link, { viewport: { width: 480, height: 270 } }, context, slowly);
    const before = await facts(page);
    const trips = [];
    for (let line = 0; line < 10; line++) {
        await page.keyboard.press("w", { delay: 3 * SLOW_FRAME_MS });
        await page.keyboard.press("t");
        await sleep(3 * SLOW_FRAME_MS);
        await page.keyboard.type("ahoy");
        await page.keyboard.press("Enter");
        await sleep(3 * SLOW_FRAME_MS);
        trips.push((await facts(page)).roundTrip);
    }
    context.diagnostic(`round trips in ms: ${trips}`);
    const { transport, desyncs, messageBits } = await facts(page);
    assert.deepEqual([transport, desyncs], ["WebTransport", 0]);
    assert.ok(messageBits - before.messageBits > 5 * 8 * "ahoy".length, "the lines of chat never came back");
    assert.ok(Math.max(...trips) < 5 * SLOW_FRAME_MS && !server.output.includes("slow link"), `${trips}\n${server.output}`);
});

test("a phone sails and lands by touch, and a page that was frozen plays on", async (context) => {
    const { server, link } = await serve();
    const page = await open(link, PHONE, context);
    const device = await page.context().newCDPSession(page);
    const [thumb, button] = [{ id: 0, x: 84, y: 590 }, { id: 1, x: 340, y: 551 }];
    await device.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ ...thumb, y: 660 }] });
    await device.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: [thumb] });
    await sails(page, 8);
    await shoot(page, "phone-at-sea");
    await goAshore(page, async () => {
        await device.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [thumb, button] });
        await device.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [button] });
    });
    await device.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await shoot(page, "phone-on-foot");

    const [before, logged] = [await facts(page), server.output.length];
    await page.evaluate(() => {
        for (const end = Date.now() + 6000; Date.now() < end; );
    });
    await eventually("the server hears it again", () => /has fallen silent[^]*is back/.test(server.output.slice(logged)));
    await eventually("more checksums", async () => (await facts(page)).checksums > before.checksums + 6);
    assert.deepEqual([(await facts(page)).player, (await facts(page)).desyncs], [before.player, 0]);
});

test("as static files it plays offline against bots, by gamepad, and keeps its settings", async (context) => {
    const files = new Set(readdirSync(WEB_DIR));
    const host = createServer((request, response) => {
        const name = request.url?.replace(/^\/games\//, "").replace(/\?.*/, "") || "index.html";
        const type = name.endsWith(".js") ? "text/javascript" : "text/html";
        response.writeHead(files.has(name) ? 200 : 404, { "Content-Type": type }).end(files.has(name) ? readFileSync(join(WEB_DIR, name)) : "");
    });
    await once(host.listen(0, "127.0.0.1"), "listening");
    context.after(() => host.close());
    const { port } = /** @type {import("node:net").AddressInfo} */ (host.address());
    const pad = "navigator.getGamepads = () => [null, { axes: [0, -1, 0, 0], buttons: [] }]";
    const page = await open(`http://127.0.0.1:${port}/games/?seed=1`, DESKTOP, context, pad);
    await sails(page, 15);
    const { transport, boats, desyncs } = await facts(page);
    assert.ok(transport === "Memory" && boats > 5 && desyncs === 0);

    await page.evaluate(() => (navigator.getGamepads = () => []));
    for (const key of ["Escape", "ArrowDown", "Enter", "ArrowDown", "ArrowRight"]) {
        await page.keyboard.press(key);
        await sleep(2000);
    }
    await shoot(page, "settings");
    assert.match(await eventually("saved settings", () => page.evaluate(() => localStorage["boatgame.settings"])), /volume = 0.6[1-9]/);
});
