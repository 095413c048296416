/** Throws one object with no stack trace again and again, through ten frames. */
final class Throw {
    private Throw() {}

    private static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;
        private final long weight;

        Failure(long weight) {
            super(null, null, false, false);
            this.weight = weight;
        }
    }

    /** The command line forbids inlining this, so each level is a frame. */
    private static long descend(long frames, Failure error) {
        if (frames == 1) {
            throw error;
        }
        return descend(frames - 1, error) + frames;
    }

    public static void main(String[] args) {
        long count = Long.parseLong(args[0]);
        Failure error = new Failure(1);
        long done = 0;
        while (done != count) {
            try {
                descend(10, error);
            } catch (Failure caught) {
                done += caught.weight;
            }
        }
        System.out.println(done);
    }
}
