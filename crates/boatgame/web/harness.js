// What the browser tests share: a real browser, servers on loopback, and ways to wait for the game.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import puppeteer from "puppeteer-core";

/** @typedef {import("puppeteer-core").Page} Page */

const { BOATGAME = "", CHROMIUM = "", FIREFOX = "", WEB_DIR = "", SCREENSHOTS = "" } = process.env;
export const DESKTOP = { width: 960, height: 540 };
/** It only ends a test that has failed. */
const PATIENCE_MS = 120_000;

const scratch = mkdtempSync(join(tmpdir(), "boatgame-"));
/** @type {import("node:child_process").ChildProcess[]} */
const children = [];
/** @type {import("puppeteer-core").Browser} */
let browser;

before(async () => {
    mkdirSync(SCREENSHOTS, { recursive: true });
    const args = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--no-proxy-server"];
    // Chromium does not start as root with its sandbox.
    if (process.getuid?.() === 0) args.push("--no-sandbox");
    // Firefox has no WebGL when it is headless.
    const extraPrefsFirefox = { "webgl.force-enabled": true, "network.proxy.type": 0 };
    browser = await puppeteer.launch(
        FIREFOX ? { browser: "firefox", executablePath: FIREFOX, headless: false, extraPrefsFirefox } : { executablePath: CHROMIUM, args },
    );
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
export async function eventually(what, check) {
    for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await sleep(100)) {
        const found = await check();
        if (found) return found;
    }
    assert.fail(`never: ${what}`);
}

/** @param {string[]} args */
export function run(args) {
    const child = spawn(BOATGAME, [...args, "--seconds", "900", "--data-dir", scratch]);
    const started = { child, output: "" };
    [child.stdout, child.stderr].forEach((pipe) => pipe.on("data", (text) => (started.output += text)));
    children.push(child);
    return started;
}

/** @param {string[]} options */
export async function serve(address = "127.0.0.1:0", ...options) {
    const server = run(["server", "--listen", address, "--seed", "1", "--web-dir", WEB_DIR, ...options]);
    const [, invite, link] = await eventually("a link", () => server.output.match(/boatgame join (\S+)\nIn a browser: (\S+)/));
    return { server, invite, link };
}

/** A folder that lasts as long as the tests. */
export const newFolder = () => mkdtempSync(join(scratch, "folder-"));

/**
 * Serves the client's files with no game behind them, and gives their address.
 * @param {import("node:test").TestContext} context
 */
export async function serveFiles(context) {
    const files = new Set(readdirSync(WEB_DIR));
    const host = createServer((request, response) => {
        const name = request.url?.replace(/^\/games\//, "").replace(/\?.*/, "") || "index.html";
        const type = name.endsWith(".js") ? "text/javascript" : "text/html";
        response.writeHead(files.has(name) ? 200 : 404, { "Content-Type": type }).end(files.has(name) ? readFileSync(join(WEB_DIR, name)) : "");
    });
    await once(host.listen(0, "127.0.0.1"), "listening");
    context.after(() => host.close());
    const { port } = /** @type {import("node:net").AddressInfo} */ (host.address());
    return `http://127.0.0.1:${port}/games/`;
}

/**
 * @param {string} link
 * @param {import("puppeteer-core").Viewport} device
 * @param {import("node:test").TestContext} context
 * @param {string} script Runs before the page's own.
 */
export async function open(link, device, context, script = "") {
    const page = await (await browser.createBrowserContext()).newPage();
    await page.setViewport(device);
    /** @type {unknown[]} */
    const errors = [];
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => errors.push(error));
    context.after(async () => {
        await page.browserContext().close();
        assert.deepEqual(errors, []);
    });
    await page.evaluateOnNewDocument(script);
    await page.goto(link);
    await eventually("the first checksum", async () => (await facts(page)).checksums > 0);
    return page;
}

/** @param {Page} page */
export async function facts(page) {
    const data = await page.evaluate(() => ({ ...document.getElementById("game")?.dataset }));
    const number = (/** @type {RegExp} */ pattern) => Number(data.log?.match(pattern)?.[1] ?? -1);
    const { transport, player, boats, onFoot, failure, roundTrip, messageBits } = data;
    const log = { metres: number(/Sailed (\d+)/), checksums: number(/(\d+) checksums/), desyncs: number(/(\d+) desyncs/) };
    const link = { roundTrip: Number(roundTrip), messageBits: Number(messageBits) };
    const [turn, distance] = (data.compass ?? "").split(" ").map(Number);
    const boat = { cargo: Number(data.cargo), coins: Number(data.coins), turn, distance };
    const evening = { hands: Number(data.hands), hasMap: data.hasMap === "true", isRacing: data.racing === "true" };
    return { ...boat, ...evening, transport, player, failure, boats: Number(boats), isOnFoot: onFoot === "true", ...link, ...log };
}

/**
 * @param {Page} page
 * @param {string} name
 */
export async function shoot(page, name) {
    await page.screenshot({ path: join(SCREENSHOTS, `${FIREFOX ? "firefox" : "web"}-${name}.png`) });
}

/**
 * @param {Page} page
 * @param {number} metres
 */
export async function sails(page, metres) {
    await eventually(`${metres} m sailed`, async () => (await facts(page)).metres >= metres);
}

/**
 * The boat is driven at the shore, and `press` asks to step off.
 * @param {Page} page
 * @param {() => Promise<void>} press
 */
export async function goAshore(page, press) {
    await eventually("the shore", async () => {
        await press();
        await sleep(2500);
        return (await facts(page)).isOnFoot;
    });
}
