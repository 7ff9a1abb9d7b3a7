//! The system's allocator, with huge pages for large blocks.
//!
//! On a large module page faults would take a tenth of the time. An allocator that takes huge pages from the start
//! would make a run on a small shader that much slower instead.

use std::alloc::{GlobalAlloc, Layout, System};

const PAGE: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;

#[global_allocator]
static ALLOCATOR: Advising = Advising;

struct Advising;

#[inline]
fn advise(block: *mut u8, size: usize) -> *mut u8 {
    if size >= HUGE_PAGE && !block.is_null() {
        let offset = block.addr() % PAGE;
        // SAFETY: this advice changes no contents. Where the system refuses it, the block is as good.
        unsafe { libc::madvise(block.wrapping_sub(offset).cast(), size + offset, libc::MADV_HUGEPAGE) };
    }
    block
}

// SAFETY: each call goes to `System` as it came.
unsafe impl GlobalAlloc for Advising {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        advise(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        advise(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        advise(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
