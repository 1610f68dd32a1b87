//! A level or a body that makes no sense is refused where it is made, in words that name the value.

use wakeline::{Point3, wire};
use wakeline_rapier::{Body, Build, Character, Gait, Level, Shape, Solid};

#[test]
fn a_level_with_a_nan_or_out_of_range_is_refused() {
    let turned =
        |rotation| Solid::Shape { shape: Shape::Ball { radius: 1.0 }, at: [0.0; 3], rotation };
    let mesh = |x, last| Solid::Mesh {
        vertices: vec![[x, 0.0, 0.0], [1.0; 3], [2.0; 3]],
        triangles: vec![[0, 1, last]],
    };
    for (solid, words) in [
        (
            Solid::cuboid([f32::NAN, 0.0, 0.0], [1.0; 3]),
            "a coordinate must be from -4000 to 4000, and is NaN",
        ),
        (Solid::cuboid([0.0, 0.0, 4001.0], [1.0; 3]), "and is 4001"),
        (Solid::cuboid([0.0; 3], [1.0, 0.0, 1.0]), "a shape's size"),
        (turned([0.0; 4]), "quaternion"),
        (turned([f32::NAN, 0.0, 0.0, 1.0]), "quaternion"),
        (mesh(f32::INFINITY, 2), "and is inf"),
        (mesh(0.0, 3), "vertex 3"),
        (Solid::Mesh { vertices: Vec::new(), triangles: Vec::new() }, "number of triangles"),
    ] {
        let error = Level::new(9.8, vec![super::floor(), solid]).unwrap_err().to_string();
        assert!(error.starts_with("in solid 1, ") && error.contains(words), "{error}");
    }
    assert!(Level::new(f32::NAN, Vec::new()).unwrap_err().to_string().contains("gravity"));
    assert!(wire::from_bytes::<Level>(&wire::to_bytes(&(-1.0_f32, Vec::<Solid>::new()))).is_err());
    let level = Level::new(1.0, vec![mesh(0.0, 2)]).unwrap();
    assert_eq!(
        wire::from_bytes::<Level>(&wire::to_bytes(&level)).unwrap().solids(),
        level.solids()
    );
}

#[test]
fn so_is_a_body_or_a_character() {
    let ball = |radius| Build::new(Shape::Ball { radius });
    let changes: [fn(&mut Build); 4] = [
        |it| it.mass = 0.0,
        |it| it.friction = f32::NAN,
        |it| it.bounce = 1.5,
        |it| it.drag = -1.0,
    ];
    for (change, word) in changes.into_iter().zip(["mass", "friction", "bounce", "drag"]) {
        let mut build = ball(1.0);
        change(&mut build);
        assert!(Body::new(build, Point3::ORIGIN).unwrap_err().to_string().contains(word));
    }
    let far = Point3::new(0.0, -5000.0, 0.0);
    for (radius, at) in [(f32::NAN, Point3::ORIGIN), (4.5, Point3::ORIGIN), (1.0, far)] {
        assert!(Body::new(ball(radius), at).is_err());
    }
    assert!(Character::new(&Gait::HUMAN, far).is_err());
    assert!(Character::new(&Gait { speed: f32::NAN, ..Gait::HUMAN }, Point3::ORIGIN).is_err());
}
