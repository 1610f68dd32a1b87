// The sea is no mesh: the backdrop finds it by ray, and whatever lies under it fades into the same colour.
// Colours are sRGB throughout, as egui's are. Positions are metres from the camera's focus, with z up.

struct Frame {
    clip_from_world: mat4x4<f32>,
    world_from_clip: mat4x4<f32>,
    eye: vec3<f32>,
    time: f32,
    wave_offset: vec4<f32>,
}

@group(0) @binding(0) var<uniform> frame: Frame;

const SUN: vec3<f32> = vec3(0.53, 0.42, 0.736);
// Gives shape to what the sun does not reach, such as a tunnel.
const FILL: vec3<f32> = vec3(0.07, -0.08, 0.09);
const HAZE: vec3<f32> = vec3(0.80, 0.89, 0.94);
const ZENITH: vec3<f32> = vec3(0.29, 0.55, 0.88);
const DEEP: vec3<f32> = vec3(0.07, 0.40, 0.60);
const SHALLOW: vec3<f32> = vec3(0.24, 0.76, 0.76);
// One turn over the 256 m after which the waves repeat.
const TURN_PER_TILE: f32 = 0.024543693;

fn hazed(colour: vec3<f32>, distance: f32) -> vec3<f32> {
    return mix(colour, HAZE, smoothstep(40.0, 860.0, distance));
}

// Its height, from -1 to 1. `waves` is how many fit the tile along each axis.
fn wave(at: vec2<f32>, waves: vec2<f32>, rate: f32, bend: f32) -> f32 {
    return sin(dot(at, waves) * TURN_PER_TILE + frame.time * rate + bend);
}

fn ripples(at: vec2<f32>) -> f32 {
    let tiled = at + frame.wave_offset.xy;
    let swell = wave(tiled, vec2(9.0, 5.0), 0.7, 0.0);
    let chop = wave(tiled, vec2(-17.0, 29.0), 1.1, 1.6 * swell);
    return 0.3 * swell + 0.35 * chop + 0.35 * wave(tiled, vec2(67.0, 23.0), 1.7, 1.9 * chop + swell);
}

// The surface where a ray from the eye meets it, over water of the colour `beneath`.
fn sea(ray: vec3<f32>, beneath: vec3<f32>) -> vec3<f32> {
    let distance = frame.eye.z / max(-ray.z, 0.0001);
    let ripple = ripples(frame.eye.xy + ray.xy * min(distance, 400.0)) * (1.0 - smoothstep(20.0, 260.0, distance));
    let glancing = 1.0 + ray.z;
    let mirrored = glancing * glancing * glancing * glancing;
    let crest = smoothstep(0.66, 0.74, ripple);
    return hazed(mix(beneath * (1.0 + 0.09 * ripple), mix(ZENITH, HAZE, 0.55), 0.34 * mirrored + 0.16 * crest), distance);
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
    return vec4(mix(HAZE, ZENITH, 1.0 - 1.0 / (1.0 + 5.0 * ray.z)), 1.0);
}

struct Surface {
    @builtin(position) clip: vec4<f32>,
    @location(0) position: vec3<f32>,
    @location(1) colour: vec4<f32>,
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
) -> Surface {
    let placed = mat3x3(x, y, z) * position + origin;
    return Surface(frame.clip_from_world * vec4(placed, 1.0), placed, colour * tint);
}

@fragment
fn solid(in: Surface) -> @location(0) vec4<f32> {
    let sight = in.position - frame.eye;
    let face = normalize(cross(dpdx(in.position), dpdy(in.position)));
    let normal = faceForward(face, sight, face);
    let sunlight = max(dot(normal, SUN), 0.0) * vec3(0.36, 0.33, 0.25);
    let lit = in.colour.rgb * (sunlight + vec3(0.70, 0.71, 0.75) + dot(normal, FILL));
    let depth = -in.position.z;
    if depth < 0.0 {
        return vec4(hazed(lit, length(sight)), 1.0);
    }
    let shallows = mix(lit, SHALLOW, 0.35 + 0.65 * smoothstep(0.0, 2.0, depth));
    let surf = 0.22 + 0.1 * sin(frame.time * 1.2 + 2.0 * ripples(in.position.xy));
    let foam = 0.8 * (1.0 - smoothstep(0.6 * surf, surf, depth));
    // A glancing ray goes through more water, which softens the shelf's outline.
    let ray = normalize(sight);
    let murk = smoothstep(0.5, 7.0, depth * (1.0 + 0.2 / max(-ray.z, 0.05)));
    return vec4(sea(ray, mix(mix(shallows, DEEP, murk), vec3(1.0), foam)), 1.0);
}

@fragment
fn translucent(in: Surface) -> @location(0) vec4<f32> {
    let churn = 0.8 + 0.3 * ripples(in.position.xy);
    return vec4(hazed(in.colour.rgb, distance(in.position, frame.eye)), min(in.colour.a * churn, 1.0));
}
