// The sea is no mesh: the backdrop finds it by ray, and whatever lies under it fades into the same colour.
// Colours are sRGB throughout, as egui's are. Positions are metres from the camera's focus, with z up.

struct Frame {
    clip_from_world: mat4x4<f32>,
    world_from_clip: mat4x4<f32>,
    eye: vec3<f32>,
    time: f32,
    wave_offset: vec2<f32>,
    night: f32,
    light: vec3<f32>,
    haze: vec3<f32>,
    zenith: vec3<f32>,
    // The middle and the strength of the two nearest.
    storms: array<vec4<f32>, 2>,
}

@group(0) @binding(0) var<uniform> frame: Frame;

// The land's shadows are baked, so it keeps its place, and by night it is the moon.
const SUN: vec3<f32> = vec3(0.68, 0.56, 0.47);
const SUNLIGHT: vec3<f32> = vec3(1.0, 0.94, 0.76);
// Gives shape to what the sun does not reach, such as a tunnel.
const FILL: vec3<f32> = vec3(0.05, -0.07, 0.12);
const DEEP: vec3<f32> = vec3(0.04, 0.38, 0.60);
const SHALLOW: vec3<f32> = vec3(0.20, 0.78, 0.78);
// One turn over the 256 m after which the waves repeat.
const TURN_PER_TILE: f32 = 0.024543693;

// As `Storm::RADIUS`, and `STORM_HEIGHT` in swell.rs.
const STORM_RADIUS: f32 = 260.0;
const STORM_HEIGHT: f32 = 2.4;
const SLATE: vec3<f32> = vec3(0.33, 0.38, 0.46);
const CLOUD_BASE: f32 = 110.0;

fn force_of(storm: vec4<f32>, at: vec2<f32>) -> f32 {
    return storm.z * (1.0 - smoothstep(0.65, 1.0, distance(storm.xy, at) / STORM_RADIUS));
}

fn force_at(at: vec2<f32>) -> f32 {
    if frame.storms[0].z <= 0.0 {
        return 0.0;
    }
    return force_of(frame.storms[0], at) + force_of(frame.storms[1], at);
}

// How many metres of a storm's rain a ray from the eye goes through, within a distance.
fn rain_in(storm: vec4<f32>, ray: vec3<f32>, distance: f32) -> f32 {
    let middle = storm.xy - frame.eye.xy;
    let along = dot(middle, normalize(ray.xy));
    let half = sqrt(max(STORM_RADIUS * STORM_RADIUS - dot(middle, middle) + along * along, 0.0));
    return storm.z * max(min(along + half, distance) - max(along - half, 0.0), 0.0) * half / STORM_RADIUS;
}

fn rained(colour: vec3<f32>, ray: vec3<f32>, distance: f32) -> vec3<f32> {
    if frame.storms[0].z <= 0.0 {
        return colour;
    }
    let metres = rain_in(frame.storms[0], ray, distance) + rain_in(frame.storms[1], ray, distance);
    return mix(colour, SLATE * frame.light, metres / (metres + 170.0));
}

fn hazed(colour: vec3<f32>, ray: vec3<f32>, distance: f32) -> vec3<f32> {
    return rained(mix(colour, frame.haze, 0.45 * smoothstep(20.0, 620.0, distance) + 0.55 * smoothstep(560.0, 880.0, distance)), ray, distance);
}

fn sky(ray: vec3<f32>) -> vec3<f32> {
    let rise = max(ray.z, 0.0);
    return mix(mix(frame.haze, frame.zenith, 1.0 - 1.0 / (1.0 + 6.0 * rise)), vec3(0.96, 0.99, 1.0) * frame.light, min(4.0 * rise, 0.6) * pow(max(dot(ray, SUN), 0.0), 14.0));
}

// Its slope along each axis, and its height from -1 to 1. `waves` is how many fit the tile along each axis.
fn wave(at: vec2<f32>, waves: vec2<f32>, rate: f32, bend: f32) -> vec3<f32> {
    let phase = dot(at, waves) * TURN_PER_TILE + frame.time * rate + bend;
    return vec3(normalize(waves) * cos(phase), sin(phase));
}

// As `WAVES` in swell.rs. Its last part is the height in metres.
fn swell_at(at: vec2<f32>) -> vec3<f32> {
    let tiled = at + frame.wave_offset;
    return 0.42 * wave(tiled, vec2(7.0, 4.0), 0.9, 0.0) + 0.18 * wave(tiled, vec2(-3.0, 11.0), 1.2, 0.0);
}

// The short waves fade first, or they would flicker in the distance.
fn waves(at: vec2<f32>, distance: f32) -> vec3<f32> {
    let tiled = at + frame.wave_offset;
    let swell = swell_at(at) / 0.6;
    let chop = wave(tiled, vec2(-17.0, 29.0), 1.1, 1.6 * swell.z);
    let cross = wave(tiled, vec2(67.0, 23.0), 1.7, 1.9 * chop.z + swell.z);
    let ripple = wave(tiled, vec2(-41.0, -149.0), 2.3, 2.2 * cross.z - chop.z);
    let shares = vec4(0.55, 0.22, 0.2, 0.13) * (1.0 - smoothstep(vec4(0.0), vec4(600.0, 330.0, 170.0, 80.0), vec4(distance)));
    return shares.x * swell + shares.y * chop + shares.z * cross + shares.w * ripple;
}

// The surface where a ray from the eye meets it, over water of the colour `beneath`.
fn sea(ray: vec3<f32>, beneath: vec3<f32>) -> vec3<f32> {
    let distance = frame.eye.z / max(-ray.z, 0.0001);
    let force = force_at(frame.eye.xy + ray.xy * distance);
    let surface = waves(frame.eye.xy + ray.xy * min(distance, 600.0), distance);
    let normal = normalize(vec3(-(0.2 + 0.3 * force) * surface.xy, 1.0));
    let mirrored = reflect(ray, normal);
    let glancing = clamp(1.0 + dot(ray, normal), 0.0, 1.0);
    let body = mix(beneath, SHALLOW, 0.16 * max(surface.z + 0.2, 0.0)) * (1.0 - 0.25 * force + 0.25 * dot(normal.xy, SUN.xy) + (0.1 + 0.25 * force) * surface.z) * frame.light;
    let water = mix(body, mix(frame.zenith, frame.haze, 0.5), 0.5 * pow(glancing, 5.0));
    // Both are broken up by a fine grain, or they would be blots.
    let at = frame.eye.xy + ray.xy * min(distance, 600.0) + frame.wave_offset;
    let grain = 2.0 * noise(3.0 * at + 5.0 * surface.xy) - 1.0;
    let glitter = smoothstep(0.985, 0.998, dot(mirrored, SUN)) * smoothstep(0.5, 0.7, grain) * (1.0 - force);
    let crest = smoothstep(0.74, 0.8, surface.z + 0.12 * grain + 0.3 * force) * smoothstep(-0.1, 0.3, grain);
    return hazed(mix(mix(water, frame.light, 0.5 * crest), vec3(1.0, 0.99, 0.94), 0.75 * glitter), ray, distance);
}

fn speckle(at: vec2<f32>) -> f32 {
    let mixed = fract(at.xyx * vec3(0.1031, 0.1137, 0.0973));
    let stirred = mixed + dot(mixed, mixed.yzx + 31.7);
    return fract((stirred.x + stirred.y) * stirred.z);
}

fn noise(at: vec2<f32>) -> f32 {
    let corner = floor(at);
    let part = smoothstep(vec2(0.0), vec2(1.0), at - corner);
    let low = mix(speckle(corner), speckle(corner + vec2(1.0, 0.0)), part.x);
    return mix(low, mix(speckle(corner + vec2(0.0, 1.0)), speckle(corner + 1.0), part.x), part.y);
}

fn clouded(ray: vec3<f32>) -> vec3<f32> {
    // They drift round a circle, so that they meet themselves when the time wraps.
    let at = ray.xy / (ray.z + 0.14) * 1.3 + 40.0 + 1.5 * vec2(cos(frame.time * 0.01), sin(frame.time * 0.01));
    let thickness = 0.62 * noise(at) + 0.26 * noise(2.7 * at) + 0.12 * noise(6.1 * at);
    let cloud = mix(vec3(1.0), vec3(0.85, 0.90, 0.96), smoothstep(0.66, 0.82, thickness)) * frame.light * (1.0 - 0.35 * frame.night);
    let cell = ray.xy / (ray.z + 1.0) * 150.0;
    let star = step(0.988, speckle(floor(cell))) * (1.0 - smoothstep(0.05, 0.3, length(fract(cell) - 0.5)));
    let starry = sky(ray) + star * smoothstep(0.4, 1.0, frame.night) * smoothstep(0.02, 0.2, ray.z);
    let clear = mix(starry, vec3(1.0, 1.0, 0.94), smoothstep(0.9986, 0.9992, dot(ray, SUN)));
    return mix(clear, cloud, 0.92 * smoothstep(0.59, 0.64, thickness) * smoothstep(0.015, 0.12, ray.z));
}

// A storm's cloud is a flattened ball with a ragged edge.
fn under_cloud(colour: vec3<f32>, storm: vec4<f32>, ray: vec3<f32>) -> vec3<f32> {
    let radii = vec3(430.0, 430.0, 125.0);
    let middle = (vec3(storm.xy, CLOUD_BASE + 85.0) - frame.eye) / radii;
    let way = normalize(ray / radii);
    let off_middle = way * max(dot(middle, way), 0.0) - middle;
    if storm.z <= 0.0 || dot(off_middle, off_middle) > 1.5 {
        return colour;
    }
    let at = vec2(dot(off_middle.xy, normalize(vec2(-middle.y, middle.x + 0.001))), off_middle.z) * vec2(5.0, 2.4) + 20.0;
    let billows = 0.65 * noise(at) + 0.35 * noise(2.6 * at);
    let cover = 1.0 - smoothstep(0.82, 0.95, length(off_middle) + 0.5 * (billows - 0.5));
    let shade = mix(0.72 * SLATE, vec3(0.74, 0.77, 0.83), smoothstep(-0.5, 1.1, off_middle.z + 0.9 * (billows - 0.5)));
    return mix(colour, shade * frame.light, cover * storm.z);
}

struct Backdrop {
    @builtin(position) clip: vec4<f32>,
    @location(0) ray: vec3<f32>,
}

@vertex
fn backdrop_vertex(@builtin(vertex_index) corner: u32) -> Backdrop {
    let screen = vec2(f32(corner & 1u), f32(corner >> 1u)) * 4.0 - 1.0;
    let ahead = frame.world_from_clip * vec4(screen, 0.9, 1.0);
    return Backdrop(vec4(screen, 1.0, 1.0), ahead.xyz / ahead.w - frame.eye);
}

@fragment
fn backdrop(in: Backdrop) -> @location(0) vec4<f32> {
    let ray = normalize(in.ray);
    if ray.z < 0.0 {
        return vec4(sea(ray, DEEP), 1.0);
    }
    let wet = rained(clouded(ray), ray, (CLOUD_BASE + 30.0) / max(ray.z, 0.0001));
    return vec4(under_cloud(under_cloud(wet, frame.storms[1], ray), frame.storms[0], ray), 1.0);
}

struct Surface {
    @builtin(position) clip: vec4<f32>,
    @location(0) position: vec3<f32>,
    @location(1) colour: vec4<f32>,
    // The level of the water, and whether it glows.
    @location(2) nature: vec2<f32>,
}

@vertex
fn mesh_vertex(
    @location(0) position: vec3<f32>,
    @location(1) colour: vec4<f32>,
    @location(2) x: vec3<f32>,
    @location(3) y: vec3<f32>,
    @location(4) z: vec3<f32>,
    @location(5) origin: vec3<f32>,
    @location(6) tint: vec4<f32>,
    @location(7) nature: vec2<f32>,
) -> Surface {
    let placed = mat3x3(x, y, z) * position + origin;
    var level = 0.0;
    if nature.x > 0.0 {
        level = swell_at(placed.xy).z * (1.0 + (STORM_HEIGHT - 1.0) * force_at(placed.xy));
    }
    return Surface(frame.clip_from_world * vec4(placed, 1.0), placed, colour * tint, vec2(level, nature.y));
}

@fragment
fn solid(in: Surface) -> @location(0) vec4<f32> {
    let sight = in.position - frame.eye;
    let face = normalize(cross(dpdx(in.position), dpdy(in.position)));
    let normal = faceForward(face, sight, face);
    let sunlight = min(max(dot(normal, SUN), 0.0) * 1.35, 1.0) * in.colour.a * 0.44 * SUNLIGHT;
    let lit = in.colour.rgb * (sunlight + vec3(0.65, 0.67, 0.75) + dot(normal, FILL));
    let depth = in.nature.x - in.position.z;
    if depth < 0.0 {
        return vec4(hazed(lit * frame.light, normalize(sight), length(sight)), 1.0);
    }
    let shallows = mix(lit, SHALLOW, 0.35 + 0.65 * smoothstep(0.0, 2.0, depth));
    let lap = frame.time * 1.2 + 2.5 * wave(in.position.xy + frame.wave_offset, vec2(13.0, -11.0), 0.3, 0.0).z;
    let surf = 0.24 + 0.1 * sin(lap);
    let breaker = smoothstep(0.9, 0.97, sin(depth * 6.0 + lap)) * (1.0 - smoothstep(0.4, 1.5, depth));
    let foam = max(0.9 * (1.0 - smoothstep(0.7 * surf, surf, depth)), 0.55 * breaker);
    // A glancing ray goes through more water, which softens the shelf's outline.
    let ray = normalize(sight);
    let murk = smoothstep(0.5, 7.0, depth * (1.0 + 0.2 / max(-ray.z, 0.05)));
    return vec4(sea(ray, mix(mix(shallows, DEEP, murk), vec3(1.0), foam)), 1.0);
}

@fragment
fn translucent(in: Surface) -> @location(0) vec4<f32> {
    return vec4(in.colour.rgb * mix(frame.light, vec3(1.0), in.nature.y), in.colour.a);
}
