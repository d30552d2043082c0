//! Values through every mix of objects in one acquire, whichever way each of them takes.

use harness::cl::sys::*;
use harness::cl::{self, Info, Mem};
use harness::gl::{self, raw};
use harness::matrix::{Case, Outcome, Runner, Shape, Subject, cases};
use support::assert_same;

use crate::way_of;

pub struct Objects {
    buffer: (gl::Buffer, Mem),
    images: Vec<(Subject, Mem)>,
}

impl Objects {
    /// A buffer, then a 2D texture, level 1 of another, a renderbuffer and a buffer texture.
    pub fn new(context: &cl::Context) -> Self {
        let mip_level = Shape {
            levels: 2,
            level: 1,
            ..Shape::of([128, 34, 1])
        };
        let subjects = [
            (raw::TEXTURE_2D, Shape::of([64, 17, 1])),
            (raw::TEXTURE_2D, mip_level),
            (raw::RENDERBUFFER, Shape::of([31, 15, 1])),
            (raw::TEXTURE_BUFFER, Shape::of([101, 1, 1])),
        ];
        let subjects =
            subjects.map(|(target, shape)| Subject::new(Case::of(target, raw::RGBA8), shape));
        let buffer = gl::Buffer::new(&[0u32; 25]);
        gl::finish();
        let share = |subject: Subject| {
            let image = subject.share(context, CL_MEM_READ_WRITE).unwrap();
            (subject, image)
        };
        let shared = context.share_buffer(CL_MEM_READ_WRITE, buffer.name);
        Self {
            buffer: (buffer, shared.unwrap()),
            images: subjects.map(share).into(),
        }
    }

    pub fn mems(&self) -> Vec<&Mem> {
        let images = self.images.iter().map(|(_, image)| image);
        [&self.buffer.1].into_iter().chain(images).collect()
    }

    pub fn ways(&self) -> Vec<String> {
        self.mems().into_iter().map(way_of).collect()
    }

    /// A frame for each subset of the objects. `run` is given the OpenCL half of it.
    pub fn check_every_mix(&self, runner: &Runner, run: impl Fn(&dyn Fn())) {
        let (queue, (buffer, shared)) = (runner.queue(), &self.buffer);
        for mix in 1..1u32 << self.mems().len() {
            let is_in = |index: usize| mix >> index & 1 == 1;
            let chosen = self
                .mems()
                .into_iter()
                .enumerate()
                .filter(|(at, _)| is_in(*at));
            let chosen: Vec<_> = chosen.map(|(_, mem)| mem).collect();
            let images = || (1..).zip(&self.images).filter(|(at, _)| is_in(*at));
            let (before, after) = (2 * mix, 2 * mix + 1);
            buffer.write(0, &[mix; 25]);
            images().for_each(|(_, (subject, _))| subject.write(&subject.pattern(before)));
            gl::finish();

            run(&|| {
                let acquired = queue.acquire(&chosen, &[]).unwrap();
                if is_in(0) {
                    runner.scramble(shared, mix).unwrap();
                }
                for (_, (subject, image)) in images() {
                    let format = subject.case.format;
                    let read = runner.kernel_reads(image, format, &subject.pattern(before));
                    read.unwrap_or_else(|failure| {
                        panic!("{mix:#b}: {}: {failure:?}", subject.case)
                    });
                    (runner.kernel_writes(image, format, &subject.pattern(after))).unwrap();
                }
                let released = queue
                    .release(&chosen, &[&queue.marker(&[]).unwrap()])
                    .unwrap();
                released.wait().unwrap();
                assert_eq!(acquired.status().unwrap(), CL_COMPLETE);
                if chosen.iter().any(|mem| way_of(mem) != "native") {
                    assert_eq!(
                        [acquired, released].map(|event| event.command_type().unwrap()),
                        [CL_COMMAND_ACQUIRE_GL_OBJECTS, CL_COMMAND_RELEASE_GL_OBJECTS]
                    );
                }
            });

            if is_in(0) {
                assert_same(&buffer.read(), &Runner::scrambled(&[mix; 25], mix));
            }
            for (_, (subject, _)) in images() {
                assert_same(&subject.read(), &subject.pattern(after));
            }
        }
    }

    /// With the GL context current, and with none.
    pub fn check_on_any_thread(&self, gl: &gl::Context, runner: &Runner) {
        self.check_every_mix(runner, |frame| frame());
        self.check_every_mix(runner, |frame| {
            gl.clear_current().unwrap();
            frame();
            gl.make_current().unwrap();
        });
    }

    /// Checks that no query tells how an object was made.
    pub fn check_queries(&self) {
        let (buffer, shared) = &self.buffer;
        assert_eq!(shared.size().unwrap(), 100);
        assert_eq!(
            shared.gl_object().unwrap(),
            (CL_GL_OBJECT_BUFFER, buffer.name)
        );
        for (subject, image) in &self.images {
            let target = subject.case.target;
            assert_eq!(image.gl_object().unwrap(), (target.object, subject.name()));
            assert_eq!(image.region().unwrap(), subject.size);
            if target.gl != raw::RENDERBUFFER {
                let asked = [CL_GL_TEXTURE_TARGET, CL_GL_MIPMAP_LEVEL];
                let answers = asked.map(|name| image.gl_texture_info(name).unwrap());
                assert_eq!(answers, [target.gl, subject.level as u32]);
            }
        }
        // The last is the buffer texture, which does lie in a buffer.
        for mem in &self.mems()[..self.images.len()] {
            assert_eq!(mem.info::<usize>(CL_MEM_ASSOCIATED_MEMOBJECT).unwrap(), 0);
        }
    }
}

/// Checks the values of every target and format that the device has, and of a level above 0 of each
/// target. Gives the routes that were taken, each once.
pub fn check_matrix(context: &cl::Context) -> Vec<String> {
    let runner = Runner::new(context).unwrap();
    let (mut routes, mut complaints) = (Vec::new(), Vec::new());
    for case in cases(gl::Api::Core) {
        let mut shapes = vec![Shape::of(case.target.size)];
        if case.format.internal == raw::RGBA8 && case.target.has_levels() {
            shapes.extend([0, 1].map(|level| Shape {
                levels: 2,
                level,
                ..shapes[0]
            }));
        }
        for shape in shapes {
            match runner.check_shape(&case, shape) {
                Outcome::Pass | Outcome::PassByHost => {}
                Outcome::Refused(_) if !runner.device_has(&case) => {}
                outcome => complaints.push(format!("{case} {shape:?}: {outcome:?}")),
            }
            let routing = runner.take_routing();
            // Only the host widens a buffer texture, over any driver.
            let routing = routing.filter(|it| !it.reason.contains("texels of a buffer texture"));
            routes.extend(routing.map(|routing| routing.route));
        }
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
    routes.sort();
    routes.dedup();
    routes
}
