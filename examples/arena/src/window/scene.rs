//! Draws the level, the soldiers and their fire, all of boxes and balls.

#![allow(clippy::disallowed_methods, reason = "drawing need not be the same everywhere")]

use arena::{
    level::level,
    soldier::{GAIT, RIFLE_RELOAD, Soldier, Team},
    weapons::{BLAST_RADIUS, RANGE, Rocket, Sign},
};
use macroquad::{models::Vertex, prelude::*};
use wakeline::{Point3, View, input::Aim, math};
use wakeline_rapier::{Level, Ray, Shape, Solid};

const SKY: Color = Color::new(0.55, 0.72, 0.9, 1.0);
const STEEL: Color = Color::new(0.25, 0.26, 0.3, 1.0);
/// The width of the squares on a surface, by which the eye judges distance.
const TILE: f32 = 2.0;

pub fn colour(team: Team) -> Color {
    match team {
        Team::Red => Color::new(0.95, 0.25, 0.2, 1.0),
        Team::Blue => Color::new(0.2, 0.5, 1.0, 1.0),
    }
}

fn place(at: Point3) -> Vec3 {
    (at - Point3::ORIGIN).into()
}

/// The six faces of a box, lit from one side.
fn faces(middle: Vec3, half_size: Vec3, turn: Quat, paint: impl Fn(Vec3) -> Color) -> [Mesh; 6] {
    std::array::from_fn(|face| {
        let side = if face < 3 { 1.0 } else { -1.0 };
        let [out, along, across] =
            [0, 1, 2].map(|axis| turn * (Vec3::AXES[(face + axis) % 3] * half_size));
        let light = 0.72 + 0.28 * (out * side).normalize().dot(vec3(0.35, 0.55, 0.76));
        let [columns, rows] =
            [along, across].map(|half| (half.length() * 2.0 / TILE).ceil() as u16);
        let mut mesh = Mesh { vertices: Vec::new(), indices: Vec::new(), texture: None };
        for (column, row) in (0..columns).flat_map(|column| (0..rows).map(move |row| (column, row)))
        {
            let shade = light * if (column + row) % 2 == 0 { 1.0 } else { 0.94 };
            mesh.indices
                .extend([0, 1, 2, 0, 2, 3].map(|corner| mesh.vertices.len() as u16 + corner));
            for (u, v) in
                [(column, row), (column + 1, row), (column + 1, row + 1), (column, row + 1)]
            {
                let [u, v] = [(u, columns), (v, rows)]
                    .map(|(it, of)| f32::from(it) / f32::from(of) * 2.0 - 1.0);
                let at = middle + out * side + along * u + across * v;
                let Color { r, g, b, a } = paint(at);
                mesh.vertices.push(Vertex::new2(
                    at,
                    Vec2::ZERO,
                    Color::new(r * shade, g * shade, b * shade, a),
                ));
            }
        }
        mesh
    })
}

fn draw_box(middle: Vec3, half_size: Vec3, turn: Quat, colour: Color) {
    faces(middle, half_size, turn, |_| colour).iter().for_each(draw_mesh);
}

fn draw_soldier(soldier: &Soldier) {
    let (feet, mut turn, colour) =
        (place(soldier.body.at), Quat::from_rotation_z(soldier.yaw), colour(soldier.team));
    if !soldier.is_alive() {
        turn *= Quat::from_rotation_y(-1.45);
    }
    let part = |at: Vec3, half_size, swing: f32, colour| {
        draw_box(feet + turn * at, half_size, turn * Quat::from_rotation_y(swing), colour);
    };
    let pace = Vec3::from(soldier.body.velocity).truncate().length() / GAIT.speed;
    let stride = math::sin(get_time() as f32 * 11.0) * 0.5 * pace.min(1.0);
    for side in [-1.0, 1.0] {
        part(
            vec3(-0.3 * stride * side, 0.15 * side, 0.35),
            vec3(0.11, 0.11, 0.36),
            stride * side,
            STEEL,
        );
    }
    part(vec3(0.0, 0.0, 1.03), vec3(0.2, 0.33, 0.35), 0.0, colour);
    part(vec3(0.0, 0.0, 1.6), Vec3::splat(0.17), 0.0, Color::new(1.0, 0.85, 0.65, 1.0));
    part(vec3(0.12, 0.0, 1.63), vec3(0.07, 0.18, 0.05), 0.0, colour);
    part(vec3(0.45, -0.25, 1.25), vec3(0.4, 0.04, 0.06), 0.0, STEEL);
}

pub struct Scene {
    level: Level,
    meshes: Vec<Mesh>,
    /// Each with the time at which it came.
    signs: Vec<(f64, Sign)>,
}

impl Scene {
    pub fn new() -> Self {
        let (level, mut meshes) = (level(), Vec::new());
        for solid in level.solids() {
            if let &Solid::Shape { shape: Shape::Cuboid { half_size }, at, rotation } = solid {
                // The west is warm and the east is cool, so that nobody gets lost.
                let (shade, is_low) = (if at[2] < 0.0 { 0.62 } else { 0.85 }, half_size[2] < 1.15);
                let paint = |at: Vec3| {
                    let east = at.x / 33.0 * 0.14;
                    Color::new(
                        shade - east,
                        shade - 0.04,
                        shade + east - if is_low { 0.16 } else { 0.04 },
                        1.0,
                    )
                };
                meshes.extend(faces(
                    at.into(),
                    half_size.into(),
                    Quat::from_array(rotation),
                    paint,
                ));
            }
        }
        Self { level, meshes, signs: Vec::new() }
    }

    /// The way in which there is most to see.
    pub fn most_open_way(&self, eye: Point3) -> Aim {
        let room = |aim: &Aim| self.level.reach(eye, aim.direction(), RANGE).to_bits();
        (0..16_u8)
            .map(|turn| Aim::new(f32::from(turn) * 0.39, 0.0))
            .max_by_key(room)
            .unwrap_or_default()
    }

    /// `own` is the player's number, and the line along which they look.
    pub fn take_signs(&mut self, own: Option<(u8, Ray)>, signs: Vec<Sign>) {
        self.signs.retain(|(since, _)| get_time() - since < 0.4);
        for mut sign in signs {
            // A step has only the coarse aim.
            if let Sign::Shot { by, line } = &mut sign
                && let Some((_, sight)) = own.filter(|own| own.0 == *by)
            {
                *line = sight;
            }
            self.signs.push((get_time(), sign));
        }
    }

    pub fn draw(&self, view: &View<'_>, me: &Soldier, sight: Ray) {
        clear_background(SKY);
        let (eye, ahead) = (place(sight.from), Vec3::from(sight.aim.direction()));
        let facing =
            Quat::from_rotation_z(sight.aim.yaw()) * Quat::from_rotation_y(-sight.aim.pitch());
        set_camera(&Camera3D {
            position: eye,
            target: eye + ahead,
            up: facing * Vec3::Z,
            fovy: 1.15,
            z_near: 0.05,
            z_far: 200.0,
            ..Camera3D::default()
        });
        self.meshes.iter().for_each(draw_mesh);
        view.iter::<Soldier>()
            .filter(|(_, it)| it.number != me.number)
            .for_each(|(_, it)| draw_soldier(it));
        if me.is_alive() {
            let kick = f32::from(me.rifle_reload) / f32::from(RIFLE_RELOAD) * 0.07;
            draw_box(
                eye + facing * vec3(0.35 - kick, -0.13, -0.13),
                vec3(0.15, 0.012, 0.02),
                facing,
                STEEL,
            );
        }
        for (_, rocket) in view.iter::<Rocket>().filter(|(_, it)| it.at.distance(sight.from) > 1.0)
        {
            let back = Vec3::from(rocket.line.aim.direction()) * -0.35;
            for (puff, colour) in [YELLOW, ORANGE, RED, LIGHTGRAY].into_iter().enumerate() {
                draw_sphere(
                    place(rocket.at) + back * puff as f32,
                    0.16 - 0.03 * puff as f32,
                    None,
                    colour,
                );
            }
        }
        for (since, sign) in &self.signs {
            self.draw_sign(sign, (get_time() - since) as f32 / 0.4);
        }
        set_default_camera();
    }

    /// `age` goes from 0 to 1.
    fn draw_sign(&self, sign: &Sign, age: f32) {
        match *sign {
            Sign::Shot { line, .. } => {
                let end = place(line.at(self.level.reach(line.from, line.aim.direction(), RANGE)));
                let muzzle = place(line.at(0.5))
                    + Quat::from_rotation_z(line.aim.yaw()) * vec3(0.0, -0.13, -0.13);
                let turn = Quat::from_rotation_arc(Vec3::X, (end - muzzle).normalize_or(Vec3::X));
                let glow = Color::new(1.0, 0.95, 0.5, 1.0 - 2.0 * age);
                draw_box(
                    muzzle.lerp(end, 0.5),
                    vec3(muzzle.distance(end) / 2.0, 0.01, 0.01),
                    turn,
                    glow,
                );
                draw_sphere(
                    end,
                    (place(line.from).distance(end) * 0.02).min(0.12),
                    None,
                    Color { a: 1.0 - age, ..glow },
                );
            }
            Sign::Blast(at) => draw_sphere(
                place(at),
                BLAST_RADIUS * (0.2 + 0.5 * age),
                None,
                Color::new(1.0, 0.8 - 0.5 * age, 0.2, 0.8 - 0.8 * age),
            ),
            Sign::Hit { .. } => {}
        }
    }
}
