/// It asks for huge pages, and page faults are otherwise a third of a short run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    spirv_rewrite::run()
}
