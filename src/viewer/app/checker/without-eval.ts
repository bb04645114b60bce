// The page's policy forbids `eval`, which zod would try when it makes its first schema. Import this before any schema.
import { config } from "zod";

config({ jitless: true });
