//! Shares an object and judges what each API sees of the other's writes.

use std::fmt::{self, Debug};
use std::sync::Mutex;

use super::kernels::Kernels;
use super::{Case, Shape, Subject, TexelFormat, pattern};
use crate::cl::{self, Info, Mem, sys};
use crate::gl;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Pass,
    /// Right through host copies. The device's kernels get this format wrong even in an image
    /// that is not shared.
    PassByHost,
    /// The object could not be shared. See [`Runner::device_has`].
    Refused(cl::Error),
    /// The object was shared, and then a value or a call was wrong.
    Wrong(String),
    /// GL cannot make the object.
    Absent(String),
}

/// A wrong value, or a call that failed.
pub struct Failure(pub String);

impl Debug for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl From<cl::Error> for Failure {
    fn from(error: cl::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<Result<(), Failure>> for Outcome {
    fn from(checked: Result<(), Failure>) -> Self {
        checked.map_or_else(|failure| Self::Wrong(failure.0), |()| Self::Pass)
    }
}

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Result<(), Failure> {
    if holds {
        Ok(())
    } else {
        Err(Failure(complaint()))
    }
}

/// Names the first element that `agree` rejects.
pub(super) fn compare<T: Debug>(
    who: &str,
    found: &[T],
    expected: &[T],
    agree: impl Fn(&T, &T) -> bool,
) -> Result<(), Failure> {
    let total = expected.len();
    require(found.len() == total, || {
        format!("{who} {} values of {total}", found.len())
    })?;
    let mut wrong = (0..total).filter(|at| !agree(&found[*at], &expected[*at]));
    let Some(at) = wrong.next() else {
        return Ok(());
    };
    let (count, found, expected) = (wrong.count() + 1, &found[at], &expected[at]);
    Err(Failure(format!(
        "{who} {count} of {total} values wrongly; number {at} is {found:x?}, not {expected:x?}"
    )))
}

/// Checks the bits of the four channels that a kernel has read from each of `texels`.
pub(super) fn check_values(
    format: &TexelFormat,
    found: &[[u32; 4]],
    texels: &[u8],
) -> Result<(), Failure> {
    let expected = pattern::values(format, texels);
    compare("a kernel read", found, &expected, |found, expected| {
        pattern::agrees(format, found, expected)
    })
}

#[derive(Clone, Copy)]
enum Through {
    Kernels,
    Host,
}

/// Runs checks in an OpenCL context whose GL context is current.
pub struct Runner {
    pub(super) kernels: Kernels,
    implicit_sync: bool,
    last_routing: Mutex<Option<cl::Routing>>,
}

impl Runner {
    pub fn new(context: &cl::Context) -> cl::Result<Self> {
        Self::on(context, context.queue()?)
    }

    /// The same on a given in-order queue.
    pub fn on(context: &cl::Context, queue: cl::Queue) -> cl::Result<Self> {
        let kernels = Kernels::new(context, queue)?;
        let implicit_sync = kernels.device.has_extension("cl_khr_gl_event");
        Ok(Self {
            kernels,
            implicit_sync,
            last_routing: Mutex::default(),
        })
    }

    pub fn queue(&self) -> &cl::Queue {
        &self.kernels.queue
    }

    /// The route on which the last check ended, of its image if it had one. `None` if zeglass has
    /// shared nothing for a check since the last call.
    pub fn take_routing(&self) -> Option<cl::Routing> {
        self.last_routing.lock().unwrap().take()
    }

    pub(super) fn note_routing(&self, shared: &Mem) {
        *self.last_routing.lock().unwrap() = shared.routing().ok().flatten();
    }

    /// Whether the device declares what `case` needs. If it does not, a refusal is no fault.
    pub fn device_has(&self, case: &Case) -> bool {
        let Kernels {
            context, device, ..
        } = &self.kernels;
        let shares_depth = device.has_extension("cl_khr_gl_depth_images");
        let formats = context.image_formats(access(case.format), case.target.image);
        let listed = formats.is_ok_and(|formats| formats.contains(&case.format.cl));
        (listed || case.format.has_stencil()) && (shares_depth || !case.format.is_depth())
    }

    /// One level at the target's odd size.
    pub fn check(&self, case: &Case) -> Outcome {
        self.check_shape(case, Shape::of(case.target.size))
    }

    pub fn check_shape(&self, case: &Case, shape: Shape) -> Outcome {
        let subject = Subject::new(*case, shape);
        let outcome = match gl::error() {
            0 => self.check_subject(&subject),
            error => Outcome::Absent(format!("GL refuses it with error {error:#x}")),
        };
        subject.delete();
        outcome
    }

    /// Shares an image that holds its pattern 0, and checks both directions.
    pub fn check_subject(&self, subject: &Subject) -> Outcome {
        self.settle_gl();
        let image = match subject.share(&self.kernels.context, access(subject.case.format)) {
            Ok(image) => image,
            Err(error) => return Outcome::Refused(error),
        };
        let checked = described(subject, &image)
            .and_then(|()| self.exchange(subject, &image, Through::Kernels));
        self.note_routing(&image);
        if checked.is_ok() || !self.kernels_misread(subject) {
            return checked.into();
        }
        subject.write(&subject.pattern(0));
        let by_host =
            described(subject, &image).and_then(|()| self.exchange(subject, &image, Through::Host));
        by_host.map_or_else(
            |failure| Outcome::Wrong(failure.0),
            |()| Outcome::PassByHost,
        )
    }

    /// Checks that a kernel reads `texels` from an image that is acquired.
    pub fn kernel_reads(
        &self,
        image: &Mem,
        format: &TexelFormat,
        texels: &[u8],
    ) -> Result<(), Failure> {
        check_values(format, &self.kernels.read(image, format)?, texels)
    }

    /// Has a kernel write `texels` to an image that is acquired.
    pub fn kernel_writes(
        &self,
        image: &Mem,
        format: &TexelFormat,
        texels: &[u8],
    ) -> Result<(), Failure> {
        Ok(self.kernels.write(image, format, texels)?)
    }

    /// Has a kernel change every word of a buffer that is acquired.
    pub fn scramble(&self, buffer: &Mem, key: u32) -> Result<(), Failure> {
        Ok(self.kernels.scramble(buffer, key)?)
    }

    /// What [`Self::scramble`] makes of `words`.
    pub fn scrambled(words: &[u32], key: u32) -> Vec<u32> {
        (key..).zip(words).map(|(key, word)| word ^ key).collect()
    }

    /// Runs `work` between acquire and release, with only the synchronisation that the device
    /// leaves to the application.
    pub fn holding(
        &self,
        objects: &[&Mem],
        work: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        self.settle_gl();
        self.queue().acquire(objects, &[])?;
        let checked = work();
        self.queue().release(objects, &[])?;
        if !self.implicit_sync {
            self.queue().finish()?;
        }
        checked
    }

    pub(super) fn settle_gl(&self) {
        if !self.implicit_sync {
            gl::finish();
        }
    }

    /// Two frames: OpenCL reads what GL made and replaces it, then reads what GL put in its place.
    fn exchange(&self, subject: &Subject, image: &Mem, through: Through) -> Result<(), Failure> {
        let format = subject.case.format;
        let [first, second, third] = [0, 1, 2].map(|seed| subject.pattern(seed));
        let reads = |texels: &[u8]| match through {
            Through::Kernels => self.kernel_reads(image, format, texels),
            Through::Host => compare(
                "the host read",
                &self.kernels.read_to_host(image)?,
                &pattern::shown(format, texels),
                u8::eq,
            ),
        };
        let writable = access(format) == sys::CL_MEM_READ_WRITE;
        self.holding(&[image], || {
            reads(&first)?;
            match through {
                _ if !writable => Ok(()),
                Through::Kernels => self.kernel_writes(image, format, &second),
                Through::Host => Ok(self
                    .kernels
                    .write_from_host(image, &pattern::shown(format, &second))?),
            }
        })?;
        compare(
            "GL read",
            &subject.read(),
            if writable { &second } else { &first },
            u8::eq,
        )?;
        if let Some(other) = subject.changed_neighbour() {
            return Err(Failure(format!(
                "level {} of {} changed",
                other.level, other.case
            )));
        }
        subject.write(&third);
        self.holding(&[image], || reads(&third))?;
        let error = gl::error();
        require(error == 0, || format!("GL's error flag is {error:#x}"))
    }

    /// Whether kernels get wrong values from, or into, a like image that is not shared.
    fn kernels_misread(&self, subject: &Subject) -> bool {
        let (Case { target, format }, kernels) = (subject.case, &self.kernels);
        let [first, second] = [0, 1].map(|seed| subject.pattern(seed));
        let [shown_first, shown_second] =
            [&first, &second].map(|texels| pattern::shown(format, texels));
        let control = || -> cl::Result<bool> {
            let image = match target.image {
                sys::CL_MEM_OBJECT_IMAGE1D_BUFFER => {
                    let buffer = kernels.context.buffer(0, shown_first.len())?;
                    kernels
                        .context
                        .buffer_image(&buffer, format.cl, subject.size[0])?
                }
                kind => kernels.context.image(0, kind, format.cl, subject.size)?,
            };
            kernels.write_from_host(&image, &shown_first)?;
            // Kernels that read in the wrong places may write there too, so they are not asked to.
            if self.kernel_reads(&image, format, &first).is_err() {
                return Ok(true);
            }
            kernels.write(&image, format, &second)?;
            Ok(kernels.read_to_host(&image)? != shown_second)
        };
        control().unwrap_or(false)
    }
}

/// Kernels cannot write an image that has stencil.
fn access(format: &TexelFormat) -> u64 {
    if format.has_stencil() {
        sys::CL_MEM_READ_ONLY
    } else {
        sys::CL_MEM_READ_WRITE
    }
}

/// Checks what the image's queries say.
fn described(subject: &Subject, image: &Mem) -> Result<(), Failure> {
    let Case { target, format } = subject.case;
    let reported = image.format()?;
    require(reported == format.cl, || {
        format!("the image reports {reported:x?}")
    })?;
    let found = (
        image.info::<u32>(sys::CL_MEM_TYPE)?,
        image.region()?,
        image.gl_object()?,
    );
    let expected = (target.image, subject.size, (target.object, subject.name()));
    require(found == expected, || {
        format!("type, size and GL object are {found:?}, not {expected:?}")
    })
}
